"""Where the pretrained networks come from, and that they keep giving the same answers. No test goes online."""

import os

import huggingface_hub
import numpy as np
import pytest
import torch
from sklearn.datasets import load_sample_image
from support import needs_models

from mentalrot.core import in_parallel
from mentalrot.encoders import BACKBONES, load_dinov2, load_sam

CPU = torch.device("cpu")
LOADERS = pytest.mark.parametrize("load", [load_dinov2.__wrapped__, load_sam.__wrapped__], ids=["dinov2", "sam"])


@pytest.fixture
def asked(monkeypatch, tmp_path):
    "What an unreachable hub, of which nothing is cached, was asked for."
    requests = []

    def download(source, revision, **_):
        requests.append((source, revision))
        raise ConnectionError("no network")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return requests


@LOADERS
def test_without_a_network_the_error_says_how_to_give_each_folder(load, asked):
    with pytest.raises(
        OSError, match="Go online once.*--model FOLDER.*--outline-model FOLDER.*outline_model=.*gradients"
    ):
        load(None, CPU)


def test_the_default_models_are_pinned_however_they_are_named(asked):
    for load, source in ((load_dinov2, None), (load_dinov2, "facebook/dinov2-small"), (load_sam, None)):
        with pytest.raises(OSError):
            load.__wrapped__(source, CPU)
    dinov2 = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    assert asked == [dinov2, dinov2, ("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")]


@LOADERS
@pytest.mark.parametrize("source", ["dino", "./dino", "/no/such/dino", "models/dino", "modles/dino", "a/b/c"])
def test_a_mistyped_folder_is_called_one(load, source, asked):
    os.mkdir("models")
    with pytest.raises(OSError, match="this folder does not exist") as caught:
        load(source, CPU)
    assert "online" not in str(caught.value)
    assert asked == ([(source, None)] if source == "modles/dino" else [])


@needs_models
def test_dinov2_has_the_identity_that_saved_catalogues_hold():
    assert BACKBONES["dinov2"](None, CPU).identity == "dinov2-baec9b42"


@needs_models
def test_sam_answers_alike_on_one_core_and_on_two():
    sam, photo, answers = load_sam(None, CPU), load_sample_image("flower.jpg"), []
    boxes, usual = [(165 - shift, 80, 450, 360 + shift) for shift in range(6)], torch.get_num_threads()
    try:
        for cores in (1, 2):
            torch.set_num_threads(cores)
            embeddings = [sam.embed(photo, 256)] * len(boxes)
            answers.append([each.logits > 0 for each in in_parallel(sam.masks, embeddings, boxes, device=CPU)])
    finally:
        torch.set_num_threads(usual)
    assert np.mean(np.not_equal(*answers)) < 0.005 < np.mean(answers[0])
