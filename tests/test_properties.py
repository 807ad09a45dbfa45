"""What must hold for every model and any input."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import mentalrot as mr
from mentalrot.neighbours import Searcher

SHORT_DUAL = mr.Descent(steps=5, sides=2, plausibility=2)  # each image that is prepared costs many descents
KINDS = {
    "plain": {"method": "plain"},
    "network": {"method": "plain", "features": "gradients+cnn", "whiten": True, "max_steps": 3},
    "orbit": {"method": "orbit"},
    "rbm": {"method": "rbm", "n_hidden": 8, "max_steps": 30},
    "dual": {"method": "rbm", "n_hidden": 8, "max_steps": 30, "sides": 2, "features": "pca"},
    "folded": {"method": "rbm", "n_hidden": 8, "max_steps": 30, "features": "autoencoder"},
    "plausible": {"method": "rbm", "n_hidden": 8, "max_steps": 30, "plausibility": 2},
    "descent": {"method": "rbm", "n_hidden": 8, "max_steps": 30, "search": mr.Descent()},
    "plausible dual": {"method": "rbm", "n_hidden": 8, "max_steps": 30, "search": SHORT_DUAL},
    "auto": {"features": "gradients"},
}
SHORTLISTED = {  # every way to a model that has a cheap estimate
    "descent": KINDS["descent"],
    "folded": KINDS["folded"],
    "pca": KINDS["rbm"] | {"features": "pca"},
    "aperture": KINDS["rbm"] | {"features": "aperture"},
    "plausible descent": KINDS["rbm"] | {"search": mr.Descent(plausibility=2)},
    "plausible pca": KINDS["plausible"] | {"features": "pca"},
    "chosen": {"candidates": {"rbm": mr.make_model(**KINDS["descent"], random_state=0)}},
}
seeds, sizes = st.integers(0, 10**6), st.integers(1, 12)


@pytest.fixture(scope="module", params=KINDS)
def model(request, project):
    images, sequence = mr.read_sequences(project / "views", 8)
    return mr.make_model(**(KINDS | SHORTLISTED)[request.param], random_state=0).fit(images, sequence)


def images(seed, count):
    return np.random.default_rng(seed).integers(0, 256, (count, 8, 8), np.uint8)


def distances(model, queries, gallery, **options):
    return mr.transforming_distances(model, queries, gallery, precision="float32", **options)


@given(seeds, sizes, sizes, st.sampled_from([1, 10**5, 10**6]))
def test_batching_budget_and_gallery_order_change_nothing(model, seed, n_queries, n_gallery, budget):
    queries, gallery = images(seed, min(4, n_queries)), images(seed + 1, n_gallery)
    expected, order = distances(model, queries, gallery), np.random.default_rng(seed).permutation(n_gallery)
    close = {"rtol": 1e-3, "atol": 1e-3}
    np.testing.assert_allclose(
        distances(model, queries, gallery[order], memory_budget=budget), expected[:, order], **close
    )
    np.testing.assert_allclose(distances(model, queries[-1:], gallery), expected[-1:], **close)
    knn = mr.TransformingKNN(model, n_gallery, precision="float32").fit(gallery, np.arange(n_gallery))
    np.testing.assert_allclose(knn.kneighbors(queries)[0], np.sort(expected), **close)


@given(seeds, sizes)
def test_saving_then_loading_changes_nothing(model, tmp_path, seed, count):
    knn = mr.TransformingKNN(model).fit(images(seed, count), [f"n°{number % 3}" for number in range(count)])
    mr.save(knn, tmp_path / "knn")
    again, queries = mr.load(tmp_path / "knn"), images(seed + 1, 3)
    np.testing.assert_array_equal(again.kneighbors(queries, count), knn.kneighbors(queries, count))
    np.testing.assert_array_equal(again.predict(queries), knn.predict(queries))


def test_the_type_and_layout_of_an_array_change_nothing(model):
    queries, gallery = images(0, 4), images(1, 5)
    expected, locked = distances(model, queries, gallery), queries.astype(np.float32)
    locked.flags.writeable = False
    strided = np.repeat(queries, 2, axis=2)[:, :, ::2]
    for same in (
        locked,
        queries.astype(">f8"),
        strided,
        np.asfortranarray(queries),
        torch.tensor(queries),
        queries.reshape(4, -1),
    ):
        np.testing.assert_array_equal(distances(model, same, gallery), expected)
    np.testing.assert_array_equal(locked, queries)


@pytest.mark.parametrize("model", SHORTLISTED, indirect=True)
def test_a_shortlist_finishes_the_best_estimates_and_only_those(model):
    queries, gallery = images(0, 40), images(1, 30)
    knn = mr.TransformingKNN(model, 3, shortlist=3, precision="float32").fit(gallery, range(30))
    (found, index), exact = knn.kneighbors(queries), distances(model, queries, gallery)
    np.testing.assert_allclose(found, np.take_along_axis(exact, index, 1), rtol=1e-3)
    searcher = Searcher(model, knn)
    estimates = searcher.matcher.estimate(torch.tensor(searcher.queries(queries)), torch.tensor(knn.gallery_)).numpy()
    np.testing.assert_array_equal(np.sort(index), np.sort(estimates.argsort(1)[:, :3]))
    assert (np.sort(index) != np.sort(exact.argsort(1)[:, :3])).any()  # so this was no exhaustive search


@pytest.mark.parametrize("model", [kind for kind in KINDS if kind not in SHORTLISTED], indirect=True)
def test_a_model_with_no_estimate_searches_everything_whatever_the_shortlist(model):
    queries, gallery = images(0, 40), images(1, 30)
    knn = mr.TransformingKNN(model, 3, shortlist=3, precision="float32").fit(gallery, range(30))
    (found, index), exact = knn.kneighbors(queries), distances(model, queries, gallery)
    assert not Searcher(model, knn).matcher.has_shortlist
    np.testing.assert_allclose(found, np.take_along_axis(exact, index, 1), rtol=1e-3)
    np.testing.assert_array_equal(np.sort(index), np.sort(exact.argsort(1)[:, :3]))


def test_exact_ties_go_to_the_lower_index(model):
    gallery = images(0, 3)[[0, 1, 2] * 7]
    index = mr.TransformingKNN(model, 7).fit(gallery, range(21)).kneighbors(images(1, 4))[1]
    np.testing.assert_array_equal(index, index[:, :1] % 3 + 3 * np.arange(7))


@pytest.mark.parametrize(
    "queries, cause",
    [
        (np.full((1, 8, 8), np.nan), "NaN"),
        (np.full((1, 8, 8), np.inf), "infinity"),
        (np.zeros((1, 9, 9)), "shape"),
        (np.zeros((0, 8, 8)), "no images"),
    ],
)
def test_bad_arrays_say_what_is_wrong(model, queries, cause):
    with pytest.raises(ValueError, match=cause):
        distances(model, queries, images(0, 2))


UNTOUCHED = """
import random, numpy as np, torch, matplotlib
import sklearn.decomposition  # it imports rich, where that is installed, and rich draws a random number
def state():
    return (random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist(), torch.get_num_threads(),
            torch.is_grad_enabled(), torch.get_float32_matmul_precision(), repr(matplotlib.rcParams))
images, before = np.random.default_rng(0).random((48, 8, 8)), state()
import mentalrot as mr
for model in (mr.make_model("rbm", n_hidden=4, max_steps=2, features="pca"), mr.make_model(max_steps=2)):
    mr.transforming_distances(model.fit(images, np.arange(48) // 6), images, images)
assert state() == before
"""


def test_no_global_state_changes():
    done = subprocess.run([sys.executable, "-c", UNTOUCHED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
