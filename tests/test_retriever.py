"""One object answers many queries, from files or from memory, and does its preparation once."""

from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image
from support import photos

import mentalrot as mr
from mentalrot.classifying import _matching


@pytest.fixture(scope="module")
def model(project):
    return mr.load(project / "orbit.mrot")


def test_hashing_and_calibrating_happen_once(model, project, monkeypatch):
    index = mr.GalleryIndex().add(model, project / "views")
    expected = mr.classify(model, index, project / "queries", top=2, reject=0.1)
    steps = {name: mock.Mock(wraps=getattr(_matching, name)) for name in ("fingerprint", "leave_out_bursts")}
    for name, step in steps.items():
        monkeypatch.setattr(_matching, name, step)
    retriever = mr.Retriever(model, index)
    index.remove("thing 0")
    assert [retriever.classify(project / "queries", top=2, reject=0.1) for _ in range(3)] == [expected] * 3
    assert [step.call_count for step in steps.values()] == [1, 1]


def test_fitting_the_model_again_leaves_a_retriever_as_it_was(project):
    model = mr.EmbeddingModel(preprocessor=mr.ContrastNorm()).fit(mr.read_sequences(project / "views", 8)[0])
    retriever = mr.Retriever(model, project / "gallery")
    before = retriever.search(project / "queries")
    model.fit(np.eye(9))
    assert retriever.search(project / "queries") == before


def test_images_in_memory_answer_as_their_files_do(model, project, tmp_path):
    picture = photos(21, 60, side=150).crop((0, 10, 150, 140))
    picture.save(tmp_path / "query.png")
    (expected,), grey = mr.search(model, project / "gallery", tmp_path / "query.png"), np.array(picture)
    colour = np.dstack([grey] * 3)
    for query in (
        picture,
        grey,
        grey / 255,
        colour,
        colour[None],
        torch.tensor(grey),
        [colour.transpose(2, 0, 1)],
        iter([picture]),
    ):
        (found,) = mr.search(model, project / "gallery", query)
        assert [(each.path, each.offset) for each in found.matches] == [
            (each.path, each.offset) for each in expected.matches
        ]
        assert found.distance == pytest.approx(expected.distance, 1e-3)


def test_a_gallery_in_memory_is_labelled_indexed_and_reported(model, tmp_path):
    gallery, names = [photos(thing, side=40 + thing) for thing in (20, 21, 22)], ["a", "b", "c"]
    queries = np.stack([photos(thing, 90, side=40 + thing).resize((50, 50)) for thing in (22, 20, 21)])
    index = mr.GalleryIndex().add(model, gallery[:2], label=names[:2]).add(model, gallery[2], label="c")
    mr.save(index, tmp_path / "index")
    for results in (
        mr.classify(model, gallery, queries, labels=names),
        mr.classify(model, tmp_path / "index", queries),
    ):
        assert [(each.query, each.label) for each in results] == [
            (f"<image {n}>", name) for n, name in enumerate("cab")
        ]
    mr.write_report(model, results, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("<article") == 3


def test_a_stated_white_level_scales_files(project):
    images, sequence = mr.read_sequences(project / "views")
    model = mr.EmbeddingModel(white_level=4095).fit(4095 * images, sequence)
    gallery, queries = (4095 * mr.read_queries(project / name)[0] for name in ("gallery", "queries"))
    found = [each.distance for each in mr.search(model, project / "gallery", project / "queries")]
    np.testing.assert_allclose(found, mr.transforming_distances(model, queries, gallery).min(1), 1e-4)


@pytest.mark.parametrize(
    "gallery, labels, cause",
    [
        ([], None, "no images"),
        (np.zeros((0, 8, 8)), None, "no images"),
        (np.zeros((2, 8, 8)), ["a"], "2 gallery images, but 1 labels"),
        (np.zeros((2, 64)), ["a", "b"], "1 gallery images, but 2 labels"),
        (np.full((8, 8), np.nan), None, "NaN"),
        (None, None, "must be a PIL image or an array"),
        (Image.new("L", (0, 4)), None, "empty"),
        (mr.GalleryIndex(), ["a"], "its own labels"),
    ],
)
def test_a_wrong_gallery_is_named(model, gallery, labels, cause):
    with pytest.raises(ValueError, match=cause):
        mr.Retriever(model, gallery, labels)
