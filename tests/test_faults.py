"""Interruptions, full disks and exhausted memory."""

import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image
from support import COMMAND, run

import mentalrot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and /proc")

# The real command, but with a checkpoint at every step.
EAGER = """
import functools, signal, sys, mentalrot
from mentalrot.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
mentalrot.checkpoints = functools.partial(mentalrot.checkpoints, every_seconds=0)
sys.exit(main())
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_fit_keeps_the_old_model_and_resumes_to_the_same_result(stop, project, tmp_path, monkeypatch):
    model = shutil.copy(project / "orbit.mrot", tmp_path / "model")
    fit = [
        "fit",
        str(project / "views"),
        "--method=rbm",
        "--hidden=8",
        "--size=12",
        "--max-steps=300",
        "--replace",
        "-o",
    ]
    process = subprocess.Popen([sys.executable, "-c", EAGER, *fit, model], stderr=subprocess.PIPE, text=True)
    while not list(tmp_path.glob("*/*.checkpoint")):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(stop)
    err = process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop) and "Traceback" not in err
    assert model.read_bytes() == (project / "orbit.mrot").read_bytes()

    steps, step = [], torch.optim.AdamW.step
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: (steps.append(1), step(self)))
    assert run(*fit, model, "--resume").status == 0
    resumed = len(steps)
    assert run(*fit, tmp_path / "whole").status == 0
    assert 0 < resumed < len(steps) - resumed
    assert model.read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "whole"]


def test_a_full_disk_keeps_the_old_index(project, tmp_path):
    import resource

    index = tmp_path / "parts.index"
    run("index", project / "orbit.mrot", project / "gallery", "-o", index)
    before = index.read_bytes()
    done = subprocess.run(
        [*COMMAND, "index", project / "orbit.mrot", project / "views", "-o", index, "--add"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "parts.index: not written" in done.stderr
    assert index.read_bytes() == before and list(tmp_path.iterdir()) == [index]


def test_running_out_of_gpu_memory_gets_advice(project, monkeypatch):
    def exhausted(*arguments, **options):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20 GiB")

    monkeypatch.setattr(torch.Tensor, "baddbmm_", exhausted)
    outcome = run("classify", project / "rbm.mrot", project / "gallery", project / "queries")
    assert outcome.status == 1 and "--memory-budget" in outcome.err and "--device cpu" in outcome.err


def test_divergence_is_an_error_with_advice():
    images = np.random.default_rng(0).normal(size=(20, 16))
    with pytest.raises(FloatingPointError, match="Lower the learning_rate"):
        mentalrot.GatedRBM(4, max_steps=60, learning_rate=1e18).fit(images, np.arange(20) // 4)


def test_too_large_a_model_is_refused():
    with pytest.raises(ValueError, match="limit of 250,000,000"):
        mentalrot.GatedRBM(4096).fit(np.zeros((2, 1024, 1024), np.uint8), [0, 0])


PEAKS = """
import sys
from mentalrot.cli import main
for views in sys.argv[1:]:
    assert main(["fit", views, "-o", views + ".mrot", "--method=rbm", "--max-steps=5"]) == 0
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def test_memory_does_not_grow_with_the_number_of_photos(tmp_path):
    rng, counts = np.random.default_rng(0), np.array([2_000, 20_000])
    (tmp_path / "one").mkdir()
    for number in range(50):  # as PGM, which is the quickest to read
        Image.fromarray(rng.integers(0, 255, (96, 96), np.uint8)).save(tmp_path / "one" / f"{number}.pgm")
    for count in counts:
        (views := tmp_path / str(count)).mkdir()
        for sequence in range(count // 50):
            (views / str(sequence)).symlink_to(tmp_path / "one")
    command = [sys.executable, "-c", PEAKS, *(tmp_path / str(count) for count in counts)]
    kilobytes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    few, many = 1024 * np.array(kilobytes, int) - counts * 32 * 32 * 4
    assert many < 1.25 * few  # the photos as they were read would add 184 MB, or 0.3
