"""Files that releases have written must open, and give the answers that they gave then.

`python tests/test_saved_files.py` adds any that are missing for the current format. Never change one that is there.
"""

import contextlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import photos

import mentalrot as mr
from mentalrot.encoders import ENCODERS
from mentalrot.experiments._scenes import drawn_things, prepared
from mentalrot.io import read_tensors
from mentalrot.io._files import FORMAT_VERSION
from mentalrot.store import fingerprint

SAVED = Path(__file__).parent / "saved"
IMAGES = np.arange(6 * 36).reshape(6, 6, 6) ** 2 % 251 / 255


def write_images(folder):
    for number, image in enumerate(IMAGES):
        Image.fromarray((255 * image).round().astype(np.uint8)).save(Path(folder) / f"{number}.png")
    return folder


def answers(path):
    thing = mr.load(path)
    if isinstance(thing, mr.GalleryIndex):
        with tempfile.TemporaryDirectory() as folder:
            results = mr.search(mr.load(path.with_name("OrbitModel.mrot")), thing, write_images(folder), 3)
        return [[match.distance + int(match.label) for match in result.matches] for result in results]
    if isinstance(thing, mr.Recogniser):  # the search may improve, but must go on finding these things
        found = sorted(thing.find(path.with_suffix(".jpg")), key=lambda each: each.label)
        return [
            [thing.labels.index(each.label), *np.round(np.divide(each.box, 80)), *thing._thresholds.values()]
            for each in found
        ]
    if isinstance(thing, mr.DinoFeatures):  # its weights are not in the file
        return [thing.size, *thing.range_]
    if hasattr(thing, "kneighbors"):
        return (thing.kneighbors(IMAGES)[0][:, 0] + thing.predict(IMAGES).astype(int)).tolist()
    if hasattr(thing, "transform"):
        return thing.transform(IMAGES.reshape(-1, thing.n_features_in_))[:, :4].tolist()
    return mr.transforming_distances(thing, IMAGES[:3], IMAGES[3:], precision="float32").tolist()


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/[A-Z]*.mrot")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_it_opens_and_answers_as_it_did(path):
    np.testing.assert_allclose(answers(path), json.loads(path.with_suffix(".json").read_text()), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_a_threshold_is_kept_with_its_scale_and_never_used_on_another(version, tmp_path, monkeypatch):
    path, default = SAVED / version / "calibrated.mrot", mr.Recogniser().threshold
    with pytest.warns(UserWarning, match="earlier release's scores"):
        old = mr.load(path)
    assert old.threshold == default
    old.threshold = 0.8
    mr.save(old, again := tmp_path / "again")
    assert mr.load(again).threshold == 0.8 and sorted(mr.load(again)._thresholds.values()) == [0.8, 0.97]
    monkeypatch.setattr("mentalrot.finding._recogniser.score_scale", lambda features: "a later one")
    with pytest.warns(UserWarning, match="earlier release's scores"):
        assert mr.load(again).threshold == default


@pytest.mark.filterwarnings("ignore:The catalogue's threshold")
@pytest.mark.parametrize("version", ["v2", "v3"])
@pytest.mark.parametrize("searched", [False, True])
def test_an_earlier_catalogue_keeps_its_pictures_and_negative_examples(version, searched, tmp_path):
    old, photo = mr.load(SAVED / version / "calibrated.mrot"), SAVED / version / "Recogniser.jpg"
    if searched:
        assert [each.label for each in old.find(photo)] == ["carton"]
    mr.save(old, tmp_path / "again")
    new = mr.load(tmp_path / "again")
    assert new.views == {"carton": ["image 0"], "key": ["image 0"]} and new.negatives == {"key": ["image"]}
    assert new._catalogue.origins == old._catalogue.origins != {} and new.find(photo) == old.find(photo)
    for label, negative in (("carton", False), ("key", True)):
        np.testing.assert_equal(*(each.pictures(label, negative=negative) for each in (new, old)))


@pytest.mark.parametrize(
    "name, released",
    {
        "EmbeddingModel": "499fd91b9d84096a",
        "GatedRBM": "07ab281d2edc23ee",
        "ModelSelector": "3168b9a4945f8f43",
        "OrbitModel": "e6c090f2054b3030",
    }.items(),
)
def test_a_model_keeps_the_fingerprint_that_its_indexes_hold(name, released, tmp_path):
    model = mr.load(SAVED / "v1" / f"{name}.mrot")
    mr.save(model, tmp_path / "again")
    assert fingerprint(model) == fingerprint(mr.load(tmp_path / "again")) == released


def test_arrays_in_several_settings_are_hashed_in_the_released_order():
    scaler = StandardScaler()
    scaler.mean_ = np.arange(3.0)
    settings = {"preprocessor": scaler, "random_state": np.random.RandomState(0)}
    models = (
        mr.OrbitModel(FrozenEstimator(scaler), **settings),
        mr.GatedRBM(search=mr.Descent(features=scaler), max_steps=3000, learning_rate=0.002, **settings),
    )
    assert [fingerprint(model) for model in models] == ["f25977c51ad369df", "6aebb16dd044e736"]


def objects(node):
    "The class name and the state of each object in a tree."
    if isinstance(node, dict) and "object" in node:
        yield node["object"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects(child)


@pytest.mark.parametrize("path", sorted(SAVED.glob("v1/*.mrot")), ids=lambda path: path.stem)
def test_format_1_is_migrated_whole_and_loses_its_private_names(path, tmp_path):
    (arrays, content, _), thing = read_tensors(path), mr.load(path)
    kept = {*vars(thing), *vars(getattr(thing, "embedding_", thing))}
    renamed = {"film_maps_": "pixel_maps_", "turning_model_": "pose_model_"}
    assert {renamed.get(key, key) for key in content["tree"]["object"][1] if key[0] != "_"} <= kept
    mr.save(thing, tmp_path / "again")
    new_arrays, new_content, version = read_tensors(tmp_path / "again")
    assert version == FORMAT_VERSION and {each.tobytes() for each in arrays.values()} == {
        each.tobytes() for each in new_arrays.values()
    }
    assert not [key for name, state in objects(new_content) if name in mr.__all__ for key in state if key[0] == "_"]


def test_a_user_s_notes_and_output_setting_are_kept(tmp_path):
    norm = mr.ContrastNorm().fit(IMAGES).set_output(transform="pandas")
    norm.author, norm._scratch = "me", object()
    mr.save(norm, tmp_path / "norm")
    again = mr.load(tmp_path / "norm")
    assert again.author == "me" and again.transform(IMAGES).columns[0] == "contrastnorm0"


def test_every_kind_has_a_file():
    kinds = {name for name in mr.__all__ if hasattr(getattr(mr, name), "fit")} | {"GalleryIndex", "Recogniser"}
    kinds |= {kind.cls.__name__ for kind in ENCODERS.values() if kind.cls not in (None, PCA)} | {*mr._METHODS.values()}
    assert kinds <= {path.stem for path in SAVED.glob(f"v{FORMAT_VERSION}/*.mrot")}


def add_missing_files():
    images = np.stack([photos(thing, angle).resize((6, 6)) for thing in range(8) for angle in range(0, 360, 30)]) / 255
    y, folder, seeded = np.arange(96) // 12, SAVED / f"v{FORMAT_VERSION}", {"max_steps": 20, "random_state": 0}
    rbm = mr.make_model("rbm", n_hidden=4, lcn=3, features="pca", sides=2, **seeded).fit(images, y)
    orbit = mr.calibrate(mr.make_model("orbit", span=360, rank=6).fit(images, y), images, y)
    orbit.framing_ = mr.Framing(6, crop=0.9)
    rows = images.reshape(96, -1)
    small = {"plain": mr.EmbeddingModel(), "orbit": mr.OrbitModel(rank=6)}
    with tempfile.TemporaryDirectory() as gallery, contextlib.chdir(gallery):
        index = mr.GalleryIndex("OrbitModel.mrot").add(orbit, write_images("."))
        index.identities = index.paths
    things = [
        rbm,
        orbit,
        index,
        mr.make_model("plain", features="pixels+pca", whiten=True).fit(images, y),
        mr.ModelSelector(small).fit(images, y),
        mr.TransformingKNN(rbm, 3).fit(images[::8], y[::8].astype(str)),
        mr.AugmentedKNN(rbm, n_samples=2, interval=2, random_state=0).fit(images[::12], y[::12]),
        mr.ApertureFeatures(8, 2, **seeded).fit(images.reshape(48, 2, 6, 6)),
        mr.ContractiveAutoencoder(4, **seeded).fit(images),
        mr.ContrastiveEncoder(4, **seeded).fit(images, y),
        *(
            kind.fit(images)
            for kind in (mr.ContrastNorm(), mr.LocalContrastNorm(3), mr.GradientHistograms(2), mr.DinoFeatures())
        ),
        make_pipeline(StandardScaler(), FrozenEstimator(PCA(4).fit(rows))).fit(rows, y),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    if not (photo := folder / "Recogniser.jpg").exists():
        scene, drawn = Image.new("RGB", (320, 240), "#bbb"), prepared(drawn_things()["carton"], 168, 0)
        scene.paste(drawn, (80, 80), drawn)
        scene.save(photo)
    for thing in things:
        if not (path := folder / f"{type(thing).__name__}.mrot").exists():
            mr.save(thing, path)
            path.with_suffix(".json").write_text(json.dumps(answers(path)) + "\n")
    if not (path := folder / "Recogniser.mrot").exists():
        mr.save(mr.Recogniser("gradients", threshold=0.6).enrol("carton", photo, box=(70, 70, 190, 240)), path)
        path.with_suffix(".json").write_text(json.dumps(answers(path)) + "\n")


if __name__ == "__main__":
    add_missing_files()
