"""A video reads as a player shows it."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from support import photos, write_video

from mentalrot import read_queries, read_sequences
from mentalrot.io import _clips, read_pictures
from mentalrot.orbits import find_period

PHOTO = photos(0).crop((0, 0, 64, 48))
TURN = [photos(0, angle) for angle in range(0, 360, 30)]


def error(image, expected):
    return np.abs(np.asarray(image.convert("L"), float) - expected).mean()


def write_timed(path, ticks, pictures):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"qp": "5"})
        stream.width, stream.height = pictures[0].size
        for tick, picture in zip(ticks, pictures, strict=True):
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("across", [1, -1])
@pytest.mark.parametrize("down", [1, -1])
def test_every_display_matrix(swap, across, down, tmp_path):
    data = bytearray(write_video(path := tmp_path / "a.mp4", [PHOTO] * 2).read_bytes())
    a, b, c, d = (65536 * each for each in ((0, down, across, 0) if swap else (across, 0, 0, down)))
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    shown = (np.asarray(PHOTO).T if swap else np.asarray(PHOTO))[::down, ::across]
    assert [each.size == shown.shape[::-1] and error(each.image, shown) < 3 for each in read_pictures(path)] == [
        True
    ] * 2


@pytest.mark.parametrize(
    "name, codec",
    [
        ("a.mpg", "mpeg2video"),
        ("a.vob", "mpeg2video"),
        ("a.m2v", "mpeg2video"),
        ("a.mxf", "mpeg2video"),
        ("a.ts", "libx264"),
        ("a.m2ts", "libx264"),
        ("a.flv", "libx264"),
        ("a.mkv", "ffv1"),
        ("a.ogv", "libvpx"),
        ("a.wmv", "wmv2"),
        ("a.h264", "libx264"),
        ("a.y4m", "rawvideo"),
    ],
)
def test_containers_are_known_by_content(name, codec, tmp_path):
    path = write_turn(tmp_path / name, codec).rename(tmp_path / "clip")
    found = list(read_pictures(path))
    assert [each.number for each in found] == list(range(12))
    assert [each.time for each in found] == pytest.approx(np.arange(12) / 25, abs=0.002)
    assert max(error(each.image, expected) for each, expected in zip(found, TURN, strict=True)) < 4


def write_turn(path, codec, pix_fmt="yuv420p"):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, width=64, height=64, pix_fmt=pix_fmt, bit_rate=2_000_000)
        for picture in TURN:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def test_a_stream_of_jpegs_is_a_video(tmp_path):
    assert len(list(read_pictures(write_turn(tmp_path / "a.mjpeg", "mjpeg", "yuvj420p")))) == 12


def test_a_video_under_a_photos_name_is_read(tmp_path):
    assert len(read_queries(write_video(tmp_path / "a.mp4", TURN).rename(tmp_path / "a.gif"))[0]) == 12


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_main_stream_is_read_and_not_a_preview(name, tmp_path):
    with av.open(str(tmp_path / name), "w") as container:
        preview, main = (container.add_stream("mpeg4", rate=30, width=side, height=side) for side in (16, 64))
        main.disposition = av.stream.Disposition.default.value
        for stream, pictures in [(preview, [Image.new("L", (16, 16))]), (main, TURN)]:
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
            container.mux(stream.encode())
    assert [each.size for each in read_pictures(tmp_path / name)] == [(64, 64)] * 12


def test_a_tag_that_is_not_utf8(tmp_path):
    path = write_video(tmp_path / "a.mp4", TURN)
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", "Vidéo à côté".encode("latin-1")))
    assert b"\xe9o \xe0" in path.read_bytes() and len(read_queries(path)[0]) == 12


def test_a_playlist_opens_no_other_file(tmp_path):
    write_video(tmp_path / "other.mp4", TURN)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ValueError, match="a.mp4: cannot be read"):
        read_queries(tmp_path / "a.mp4")


@pytest.mark.parametrize("length", [60, 600])
def test_a_sequence_is_even_in_time_when_the_frame_rate_drops(length, tmp_path):
    ticks = [*range(length // 2), *range(length // 2, length + 1, 3)]
    write_timed(tmp_path / "a.mp4", ticks, [Image.new("L", (16, 16), round(240 * tick / length)) for tick in ticks])
    levels = 255 * read_sequences(tmp_path)[0].mean((1, 2))
    np.testing.assert_allclose(levels, np.linspace(0, 240, len(levels)), atol=2 + 240 * 1.5 / length)


def write_turns(path, turns, period):
    phases = 2 * np.pi * (np.arange(round(turns * period))[:, None, None] / period + np.arange(16) / 16)
    frames = (128 + 100 * np.sin(phases) + np.zeros((16, 1))).astype(np.uint8)
    return write_video(path, [Image.fromarray(frame) for frame in frames])


@pytest.mark.parametrize("period", [8.1, 12])
def test_a_video_of_many_turns_keeps_its_count(period, tmp_path):
    images = read_sequences(write_turns(tmp_path / "a.mp4", 125, period), 8)[0]
    assert len(images) / find_period(images.reshape(len(images), -1)) == pytest.approx(125, abs=0.1)


def test_a_stride_of_a_whole_turn_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(_clips, "MOST_FRAMES", 256)
    with pytest.warns(UserWarning, match="a.mp4: it moves too fast"):
        read_sequences(write_turns(tmp_path / "a.mp4", 150, 4.01), 8)


def test_a_container_that_is_not_listed_is_not_opened(tmp_path):
    with pytest.raises(ValueError, match="a.swf: not a supported"):
        read_queries(write_turn(tmp_path / "a.swf", "flv"))


@pytest.mark.parametrize("name", ["a.avi", "a.asf", "a.mp4", "a.mkv", "a.ts", "a.mpg"])
@pytest.mark.parametrize("codec", ["libx264", "mpeg4", "mpeg2video"])
def test_frames_are_timed_as_they_are_shown_in_spite_of_b_frames(name, codec, tmp_path):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, 25, {"bf": "3", "b_strategy": "0"}, width=64, height=64)
        for picture in TURN * 3:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    with av.open(str(tmp_path / name)) as container:
        assert av.video.frame.PictureType.B in [frame.pict_type for frame in container.decode()]
    assert [each.time for each in read_pictures(tmp_path / name)] == pytest.approx(np.arange(36) / 25, abs=0.002)


def test_an_avi_keeps_the_gap_of_dropped_frames(tmp_path):
    ticks = [*range(10), *range(20, 30)]
    found = list(read_pictures(write_timed(tmp_path / "a.avi", ticks, (TURN * 2)[:20])))
    assert found[-1].time == pytest.approx(29 / 30)


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_a_webm_keeps_its_transparency(codec, tmp_path):
    alpha = np.zeros((48, 64), np.uint8)
    alpha[8:40, 16:32], alpha[8:40, 32:48] = 255, 128
    with av.open(str(tmp_path / "a.webm"), "w") as container:
        stream = container.add_stream(codec, 25, {"auto-alt-ref": "0"}, width=64, height=48, pix_fmt="yuva420p")
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.dstack([PHOTO] * 3 + [alpha]), "rgba")))
        container.mux(stream.encode())
    found = list(read_pictures(tmp_path / "a.webm"))
    assert [each.time for each in found] == pytest.approx([0, 0.04, 0.08])
    assert all(error(each.image.getchannel("A"), alpha) < 1 and error(each.image, PHOTO) < 4 for each in found)


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(nits):
    scene = nits / 1000 * (nits / 1000 @ [[0.2627], [0.678], [0.0593]]).clip(1e-9) ** (-1 / 6)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def as_read_from_hdr(colours, signal, path):
    "Patches of ordinary `colours`, which may pass 255, after a trip through a 10-bit HEVC clip as BT.2408 makes it."
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    values = signal(203 * (np.array(colours) / 255) ** 2.4 @ to_bt2020.T)
    patches = (65535 * values).round().astype(np.uint16)[None].repeat(32, 0).repeat(16, 1)
    frame = av.VideoFrame.from_ndarray(patches, "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    options = {
        "colorspace": "bt2020nc",
        "color_primaries": "bt2020",
        "x265-params": "lossless=1:bframes=0:log-level=none",
    }
    options["color_trc"] = "smpte2084" if signal is pq else "arib-std-b67"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx265", 25, options, width=frame.width, height=32, pix_fmt="yuv420p10le")
        container.mux(stream.encode(frame) + stream.encode())
    (picture,) = read_pictures(path)
    return np.asarray(picture.image, int)[16, 8::16]


@pytest.mark.parametrize("signal", [pq, hlg])
def test_hdr_looks_like_the_ordinary_clip(signal, tmp_path):
    greys = np.repeat(np.arange(0, 225, 16)[:, None], 3, 1)
    assert np.abs(as_read_from_hdr(greys, signal, tmp_path / "a.mov") - greys).max() <= 3
    colours = np.random.default_rng(0).integers(0, 226, (100, 3))
    errors = np.abs(as_read_from_hdr(colours, signal, tmp_path / "a.mov") - colours)
    assert errors.mean() < 2 and np.percentile(errors, 95) < 6  # the worst are the dark channels of vivid colours


@pytest.mark.parametrize("signal", [pq, hlg])
def test_hdr_highlights_keep_their_order_and_their_hue(signal, tmp_path):
    *greys, orange = as_read_from_hdr([[255] * 3, [300] * 3, [450] * 3, [400, 300, 160]], signal, tmp_path / "a.mov")
    assert 235 < greys[0][1] < greys[1][1] < greys[2][1]
    assert orange / orange[0] == pytest.approx([1, 0.75, 0.4], abs=0.03)
