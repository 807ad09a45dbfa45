"""`reject` turns away at most the share of known queries that was asked for, or says that it cannot."""

import copy

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import photos, run, write_views

import mentalrot as mr

KNOWN = range(20, 28)


@pytest.fixture(scope="module")
def model(project):
    return mr.load(project / "orbit.mrot")


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    return write_views(tmp_path_factory.mktemp("queries"), range(20, 32), range(15, 360, 45))


def write_bursts(root, angles, shake):
    rng = np.random.default_rng(0)
    for thing in KNOWN:
        (root / f"thing {thing}").mkdir(parents=True)
        for number, angle in enumerate(np.repeat(angles, 5)):
            shot = ndimage.shift(np.asarray(photos(thing, angle), float), rng.normal(0, shake, 2), order=1)
            shot += rng.normal(0, 20 * shake, shot.shape)
            Image.fromarray(shot.clip(0, 255).round().astype(np.uint8)).save(root / f"thing {thing}" / f"{number}.png")
    return root


@pytest.fixture(scope="module")
def plain():
    return mr.EmbeddingModel().fit(
        np.stack(noisy_shots(np.arange(8) // 2, np.random.default_rng(0))), np.arange(8) // 2
    )


def noisy_shots(things, rng):
    """Each thing is a fixed pattern. The noise differs from shot to shot, so that some are far harder than others."""
    patterns = np.random.default_rng(1).normal(size=(40, 8, 8))[things]
    noise = rng.normal(size=patterns.shape) * rng.uniform(0.6, 1.2, (len(patterns), 1, 1))
    return list((128 + 20 * (patterns + noise)).clip(0, 255).astype(np.uint8))


def rejected_share(results):
    return np.mean([result.label is None for result in results])


@pytest.mark.parametrize(
    ("gallery", "further", "k"),
    [
        (np.arange(10), 10, 1),
        (np.arange(10).repeat(2), 10, 9),
        (np.arange(4).repeat(6), 0, 1),
        (np.r_[np.arange(4).repeat(6), 4:14], 0, 1),
    ],
    ids=["further images", "a vote", "the gallery", "some labels with one view"],
)
def test_the_rate_holds_over_many_galleries(gallery, further, k, plain):
    rng, known, strangers = np.random.default_rng(0), [], []
    for _ in range(60):
        calibration = noisy_shots(rng.choice(gallery, further), rng) or None
        retriever = mr.Retriever(plain, noisy_shots(gallery, rng), gallery, calibration=calibration)
        results = retriever.classify(noisy_shots(np.r_[rng.choice(gallery, 20), 30:35], rng), k, reject=0.1)
        known.append(rejected_share(results[:20]))
        strangers.append(rejected_share(results[20:]))
    assert 0.02 < np.mean(known) < 0.1 + 2 * np.std(known) / np.sqrt(len(known))
    assert np.mean(strangers) > 2 * np.mean(known)


def test_too_few_views_for_the_rate_are_refused(plain):
    rng, labels = np.random.default_rng(0), np.arange(4).repeat(6)
    gallery, further = noisy_shots(labels, rng), noisy_shots(labels[::4], rng)
    with pytest.raises(ValueError, match="takes 99 different views, and the gallery has 24"):
        mr.Retriever(plain, gallery, labels).classify(further, reject=0.01)
    with pytest.raises(ValueError, match="takes 19 different views, and the calibration set has 6"):
        mr.Retriever(plain, gallery, labels, calibration=4 * further).classify(further, reject=0.05)


def test_a_gallery_of_single_views_is_refused(project):
    told = run("classify", project / "orbit.mrot", project / "gallery", project / "queries", "--reject", 0.05)
    assert (told.status, told.out) == (1, "") and "at least 19 further images" in told.err


def test_the_rate_holds_over_many_calibrated_models(plain):
    rng, shares, things = np.random.default_rng(0), [], np.arange(20).repeat(3)
    for _ in range(40):
        model = mr.calibrate(copy.copy(plain), np.stack(noisy_shots(things, rng)), things)
        retriever = mr.Retriever(model, noisy_shots([20], rng), ["new"])
        shares.append(rejected_share(retriever.classify(noisy_shots([20] * 20, rng), reject=0.1)))
    assert 0.02 < np.mean(shares) < 0.1 + 2 * np.std(shares) / np.sqrt(len(shares))
    with pytest.raises(ValueError, match="takes 99 different views, and the model's calibration has 20"):
        retriever.classify(noisy_shots([20], rng), reject=0.01)


@pytest.mark.parametrize("shake", [0, 0.05, 0.2], ids=["copies", "tripod", "shaken"])
def test_bursts_and_copies_are_one_view(shake, model, queries, tmp_path):
    with pytest.raises(ValueError, match="too few different views"):
        mr.classify(model, write_bursts(tmp_path / "one", [0], shake), queries, reject=0.05)
    results = mr.classify(model, write_bursts(tmp_path / "three", [0, 120, 240], shake), queries, reject=0.05)
    assert np.mean([result.label is None for result in results if result.in_gallery]) <= 0.15
    assert np.mean([result.label is None for result in results if not result.in_gallery]) >= 0.9


def test_copies_of_the_gallery_cannot_calibrate(model, project):
    with pytest.raises(ValueError, match="all in the gallery"):
        mr.classify(model, project / "gallery", project / "queries", reject=0.05, calibration=project / "gallery")


def test_copies_in_a_validation_gallery_change_nothing(project):
    views, (images, labels, _) = mr.read_sequences(project / "views"), mr.read_gallery(project / "queries")
    candidates = {"plain": mr.EmbeddingModel(), "orbit": mr.OrbitModel()}
    once, twice = (
        mr.ModelSelector(candidates).fit(*views, validation=(images.repeat(count, 0), labels.repeat(count)))
        for count in (1, 2)
    )
    assert once.best_name_ == twice.best_name_ == "orbit"
    assert [each["accuracy"] for each in once.results_.values()] == [
        pytest.approx(each["accuracy"]) for each in twice.results_.values()
    ]


def test_a_blank_query_is_unknown_unless_the_gallery_has_a_blank(project, tmp_path):
    for level in (0, 128, 255):
        Image.new("L", (40, 30), level).save(tmp_path / f"{level}.png")
    model = mr.load(project / "orbit.mrot")
    model.pair_distances_ = np.full(19, 1e6)
    assert [each.label for each in mr.classify(model, project / "gallery", tmp_path, reject=0.05)] == [None] * 3
    assert mr.classify(model, tmp_path / "0.png", tmp_path / "0.png", reject=0.05)[0].label == "0"
