"""The readers written here give a value or a clear error, in little memory, whatever the bytes."""

import json
import struct
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, photos, write_video

import mentalrot
from mentalrot import datasets
from mentalrot.store import _saving

SAVED = ROOT / "tests" / "saved" / "v1"
many = settings(max_examples=200)


@contextmanager
def clear_error_or_success(path):
    tracemalloc.start()
    try:
        yield
    except ValueError as error:
        assert path.name in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 20e6


sides = st.lists(st.integers(-2, 4) | st.integers(-(2**31), 2**31 - 1), max_size=5)


@many
@given(st.sampled_from([0x1E3D4C55, 0x1E3D4C54, 7]), st.integers(-1, 6), sides, st.binary(max_size=40), st.booleans())
def test_norb(tmp_path, magic, rank, shape, body, zipped):
    path = tmp_path / ("file.mat.gz" if zipped else "file.mat")
    path.write_bytes(struct.pack(f"<{2 + len(shape)}i", magic, rank, *shape) + body)
    with clear_error_or_success(path):
        assert 0 < datasets._read_array(path, datasets._norb_header).nbytes <= path.stat().st_size


@many
@given(st.sampled_from([8, 9]), st.integers(0, 255) | st.integers(1, 3), sides, st.binary(max_size=40))
def test_idx(tmp_path, kind, rank, shape, body):
    (path := tmp_path / "file-ubyte").write_bytes(
        bytes([0, 0, kind, rank]) + struct.pack(f">{len(shape)}i", *shape) + body
    )
    with clear_error_or_success(path):
        assert 0 < datasets._read_array(path, datasets._idx_header).nbytes <= path.stat().st_size


@pytest.fixture(scope="module", autouse=True)
def classes_are_imported():
    return [_saving._saveable_class(name) for names in _saving.CLASSES.values() for name in names]


@many
@given(st.integers(0, 3000), st.binary(min_size=1, max_size=8), st.booleans())
def test_damaged_bytes_never_give_another_model(tmp_path, place, damage, cut):
    whole = (SAVED / "GatedRBM.mrot").read_bytes()
    (path := tmp_path / "damaged.mrot").write_bytes(
        whole[:place] + damage + (b"" if cut else whole[place + len(damage) :])
    )
    with clear_error_or_success(path):
        assert _saving.fingerprint(mentalrot.load(path)) == _saving.fingerprint(mentalrot.load(SAVED / "GatedRBM.mrot"))


words = st.sampled_from(
    [
        "object",
        "array",
        "tuple",
        "dict",
        "number",
        "strings",
        "random",
        "GatedRBM",
        "save",
        "__class__",
        "float32",
        "V999999999",
    ]
)
junk = st.recursive(
    st.none() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=6,
)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@many
@given(st.integers(0, 10**4), junk, st.booleans())
def test_altered_metadata(tmp_path, place, replacement, reseal):
    arrays = safetensors.numpy.load_file(SAVED / "GatedRBM.mrot")
    with safetensors.safe_open(SAVED / "GatedRBM.mrot", "numpy") as file:
        description = json.loads(file.metadata()["mentalrot"])
    content, found = description["content"], list(places(description))
    node, key = found[place % len(found)]
    node[key] = replacement
    if reseal:
        content["crc32"] = _saving._seal(content["tree"], arrays)
    safetensors.numpy.save_file(arrays, path := tmp_path / "altered.mrot", {"mentalrot": json.dumps(description)})
    with clear_error_or_success(path):
        assert isinstance(mentalrot.load(path), mentalrot.GatedRBM)


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("media"), [photos(0, angle, 32) for angle in (0, 30, 60)]
    tifffile.imwrite(folder / "imagej.tif", np.stack(frames).astype("u2"), imagej=True, metadata={"axes": "TYX"})
    frames[0].save(folder / "pages.tif", save_all=True, append_images=frames[1:], compression="tiff_lzw")
    write_video(folder / "clip.mp4", frames, options={"movflags": "faststart"})
    return sorted(folder.iterdir())


@many
@given(st.integers(0, 2), st.integers(-400, 400), st.binary(min_size=1, max_size=2))
def test_damaged_media(tmp_path, media, which, place, damage):
    data = bytearray(media[which].read_bytes())
    data[place : place + len(damage)] = damage
    (path := tmp_path / media[which].name).write_bytes(data)
    with clear_error_or_success(path):
        images = mentalrot.read_sequences(path, 8)[0]
        assert len(images) and 0 <= images.min() <= images.max() < 1.001
