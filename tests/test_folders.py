"""Only the pictures that were meant are read, in the order that was meant, and nothing is dropped without a word."""

import errno
import os
import unicodedata
from collections import Counter
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from support import write_video, write_views

from mentalrot import GalleryIndex, OrbitModel, fit_folder, load, read_gallery, read_sequences

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
GREY = Image.new("L", (16, 16), 99)


def write(root, *names):
    for level, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), level).save(root / name, "PNG")
    return root


def test_what_cameras_and_servers_leave_is_ignored(tmp_path):
    bins = ["#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", ".@__thumb", "lost+found", ".Trash-1000"]
    beside = ["1.THM", "GL01.LRV", "1.SRT", "1.jpg_original", "1.jpg~", "1.jpg:Zone.Identifier", ".trashed-17-2.jpg"]
    write(
        tmp_path, "cup/1.jpg", "LICENSE", *(f"{name}/old/1.jpg" for name in bins), *(f"cup/{name}" for name in beside)
    )
    assert read_gallery(tmp_path)[2] == [str(tmp_path / "cup/1.jpg")]


def test_labels_that_look_like_litter_are_kept(tmp_path):
    labels = {"License", "readme", ".22 calibre", ".45ACP", "notes.txt", "recycle"}
    write(tmp_path, ".38 special.png", "license.png", *(f"{label}/1.png" for label in labels))
    assert set(read_gallery(tmp_path)[1]) == labels | {".38 special", "license"}


@pytest.mark.parametrize("name", [".NET logo/side/1.png", ".NET logo.png", ".NET logo.png.icloud"])
def test_hidden_pictures_are_named(name, tmp_path):
    with pytest.warns(UserWarning, match=r"\.NET logo.*hidden"):
        assert read_gallery(write(tmp_path, "cup.png", name))[1].tolist() == ["cup"]


def write_live_clip(path):
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata["com.apple.quicktime.content.identifier"] = "5C1B2A6E-0F3D-4E7A-9B11-7D2C8E4F6A90"
        stream = container.add_stream("libx264", 30, width=16, height=16)
        for _ in range(5):
            container.mux(stream.encode(av.VideoFrame.from_image(GREY)))
        container.mux(stream.encode())


def test_a_live_photo_is_its_still(tmp_path):
    write(tmp_path, "IMG_0001.HEIC", "mug.jpg", "IMG_0003.jpg")
    for name in ("IMG_0001.MOV", "mug.mp4", "IMG_0003_HEVC.MOV", "alone.MOV"):
        write_live_clip(tmp_path / name)
    assert Counter(read_gallery(tmp_path)[1]) == {"IMG_0001": 1, "mug": 1, "IMG_0003": 1, "alone": 5}


@pytest.mark.parametrize("name", ["0001.mp4", "IMG_0001.MOV", "mug.mov"])
def test_a_video_that_only_shares_a_photos_stem_is_read(name, tmp_path):
    write_video(write(tmp_path, Path(name).with_suffix(".jpg")) / name, [GREY] * 5)
    assert len(read_gallery(tmp_path)[0]) == 6


def test_frames_are_in_order_however_their_accents_are_composed(tmp_path):
    names = [unicodedata.normalize(form, f"café {n}.png") for n, form in enumerate(["NFC", "NFD", "NFC", "NFD"])]
    assert (255 * read_sequences(write(tmp_path, *names))[0][:, 0, 0]).round().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "stems, said",
    [
        ("tilt_-20 tilt_-5 tilt_0 tilt_5 tilt_20", "by value: tilt_-20.png, tilt_-5.png, tilt_0.png"),
        ("tilt-20 tilt-5 tilt0 tilt+5", "by value"),
        ("-1.5 -1.25 0 0.75", "by value"),
        ("t_0.25 t_0.5 t_0.75 t_1", "by value: t_0.25.png, t_0.5.png"),
        ("v1.1 v1.2 v1.10", "in natural order"),
        ("cover frame-1 frame-2 frame-10", None),
        ("2024-01-31 2024-02-01", None),
        ("t_0.25 t_0.50 t_1.00", None),
        ("shot.1 shot.2 shot.10", None),
        ("IMG_1 IMG_1-2 IMG_1-10 IMG_2", None),
    ],
)
def test_an_ambiguous_order_is_said(stems, said, tmp_path):
    write(tmp_path, *(f"{stem}.png" for stem in stems.split()))
    with pytest.warns(UserWarning, match=said) if said else np.testing.assert_no_warnings():
        levels = 255 * read_sequences(tmp_path)[0][:, 0, 0]
    assert levels.round().tolist() == list(range(len(stems.split())))
    assert len(read_gallery(tmp_path)[0]) == len(levels)  # where order means nothing, there is no warning


@pytest.mark.parametrize("owner, call, name", [(os, "scandir", "jug"), (Path, "open", "locked.png")])
def test_no_permission_is_named_and_can_be_skipped(owner, call, name, tmp_path, monkeypatch):
    write(tmp_path, "cup/1.png", "jug/locked.png")
    allowed = getattr(owner, call)

    def refusing(path, *arguments):  # permission bits would not stop root
        if Path(path).name == name:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return allowed(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(owner, call, refusing)
        with pytest.raises((PermissionError, ValueError), match=f"{name}: cannot be read: Permission denied"):
            read_gallery(tmp_path)
        with pytest.warns(UserWarning, match=f"{name}: cannot be read: Permission denied. Skipped"):
            assert read_gallery(tmp_path, skip_unreadable=True)[1].tolist() == ["cup"]


COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
either_way = pytest.mark.parametrize("stored, typed", [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])


@either_way
def test_turns_are_given_however_the_accents_are_composed(stored, typed, tmp_path):
    write_views(tmp_path, range(2), range(0, 360, 30))
    (tmp_path / "thing 0").rename(tmp_path / stored)
    assert fit_folder(tmp_path, "orbit", size=8, turns={typed: 2}).timings_[COMPOSED].period == 6
    model = OrbitModel(turns={typed: 2}).fit(read_sequences(tmp_path, 8)[0], [stored] * 12 + ["other"] * 12)
    assert model.timings_[stored].period == 6


@either_way
def test_an_index_knows_a_name_however_its_accents_are_composed(stored, typed, project, tmp_path):
    model = load(project / "orbit.mrot")
    write(tmp_path, f"{stored}/1.png", "jug/1.png")
    for name in (typed, tmp_path / typed, tmp_path / typed / "1.png"):
        assert list(GalleryIndex().add(model, tmp_path).remove(name).labels) == ["jug"]
    for label in (stored, [stored]):
        index = GalleryIndex().add(model, tmp_path / stored).add(model, tmp_path / "jug", label=label)
        assert list(index.labels) == ["1", COMPOSED]
    index.labels[1] = stored  # as an earlier release saved it
    assert list(index.remove(typed).labels) == ["1"]
