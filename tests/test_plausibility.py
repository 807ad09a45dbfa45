"""Ranking by the free energy, through the classifier, the commands and saved files."""

import numpy as np
import pytest
from support import ROOT, run

import mentalrot as mr
from mentalrot.rbm import _rbm

IMAGES = np.random.default_rng(0).random((12, 16, 16))


def test_an_index_answers_as_its_folder_does(project, tmp_path):
    model, index, settings = tmp_path / "m", tmp_path / "i", ("--hidden", 16, "--size", 16, "--max-steps", 60)
    assert run("fit", project / "views", "-o", model, "--method", "rbm", *settings, "--plausibility", 2).status == 0
    assert run("index", model, project / "gallery", "-o", index).status == 0
    direct, indexed = (
        [each["distance"] for each in run("classify", model, gallery, project / "queries", "--json").json]
        for gallery in (project / "gallery", index)
    )
    assert indexed == pytest.approx(direct, rel=1e-3) and min(direct) > 0
    assert mr.load(model).search_.plausibility == 2
    plain = run("classify", project / "rbm.mrot", project / "gallery", project / "queries", "--json").json
    np.testing.assert_array_equal(mr.load(model).loss_curve_, mr.load(project / "rbm.mrot").loss_curve_)
    assert [each["distance"] for each in plain] != pytest.approx(direct, rel=1e-5)  # beyond rounding
    assert mr.load(index).rows.shape == (4, 32 + 2)  # the factors, and the usual penalties


def test_a_prepared_gallery_serves_another_weight_but_no_other_descent(project):
    model = mr.load(project / "rbm.mrot")

    def fitted(**settings):
        return mr.TransformingKNN(model, search=mr.Descent(**settings)).fit(IMAGES, np.arange(12))

    knn = fitted(plausibility=1).set_params(search=mr.Descent(plausibility=3))
    np.testing.assert_allclose(knn.kneighbors(IMAGES), fitted(plausibility=3).kneighbors(IMAGES))
    assert knn.layout_ == "source factors, and their usual penalty under [1.0, 30.0, 0.1, 0.9, 1.0, 1.0] in NoneType"
    for search in (mr.Descent(steps=5, plausibility=3), mr.Descent()):
        with pytest.raises(ValueError, match="Call fit again"):
            knn.set_params(search=search).kneighbors(IMAGES)


def test_a_model_of_format_1_says_what_it_lacks():
    model = mr.load(ROOT / "tests/saved/v1/GatedRBM.mrot")
    image = np.zeros(model.image_shape_)
    with pytest.raises(ValueError, match="Fit it again"):
        mr.align(model, image, image, search=mr.Descent(plausibility=2))


def test_labelled_data_judges_both_rankings_of_one_training(monkeypatch):
    trainings, train = [], _rbm.fit_weights
    monkeypatch.setattr(_rbm, "fit_weights", lambda *given, **more: trainings.append(1) or train(*given, **more))
    both = {str(each): mr.make_model("rbm", n_hidden=4, max_steps=5, **each) for each in mr.GatedRBM.variants(True)}
    selector = mr.ModelSelector(both).fit(IMAGES, np.arange(12) // 3, validation=(IMAGES, np.arange(12) // 3))
    assert list(selector.results_) == ["{}", "{'plausibility': 1}"] and len(trainings) == 1


@pytest.mark.parametrize("weight", [-1, float("nan")])
def test_a_bad_weight_is_refused(weight):
    with pytest.raises(ValueError, match="plausibility"):
        mr.Descent(plausibility=weight)
