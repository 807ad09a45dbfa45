"""Two real processes, joined by gloo on this machine's loopback."""

import json
import os
import socket
import subprocess
import sys
from unittest import mock

import pytest
from support import run, write_video

import mentalrot as mr
from mentalrot.core import ProcessGroup
from mentalrot.experiments._scenes import cluttered_scene, drawn_things


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    return subprocess.run(
        [*launcher, "--master-port", free_port(), *map(str, arguments)], capture_output=True, text=True, timeout=240
    )


@pytest.mark.parametrize(
    "command, model, options",
    [("classify", "orbit.mrot", ["--top=2"]), ("search", "rbm.mrot", ["--shortlist=20", "--precision=float32"])],
)
def test_commands_give_one_process_s_answer_once(command, model, options, project):
    arguments = command, project / model, project / "views", project / "queries", "--json", *options
    key, count, deeper = ("top", 2, "--top=12") if command == "classify" else ("matches", 5, "-k=20")
    shared, alone = torchrun("-m", "mentalrot", *arguments), run(*arguments, deeper).json
    assert shared.returncode == 0, shared.stderr
    for found, expected in zip(json.loads(shared.stdout), alone, strict=True):
        # Matches that tie to within rounding may swap, so each one's place and its own distance are checked apart.
        ranked = {each["path"]: each["distance"] for each in expected[key]}
        matches = {each["path"]: each["distance"] for each in found[key]}
        assert list(matches.values()) == pytest.approx(list(ranked.values())[:count], 1e-5)
        assert matches == pytest.approx({path: ranked[path] for path in matches}, 1e-5)


def test_find_shares_a_folder_and_resumes_with_one_process_s_answers(tmp_path):
    mr.save(mr.Recogniser("gradients").enrol("carton", drawn_things()["carton"]), tmp_path / "c.mrot")
    (tmp_path / "in").mkdir()
    scenes = [cluttered_scene(["carton"], seed)[0].resize((320, 240)) for seed in range(4)]
    for name, scene in zip("abde", scenes, strict=True):
        scene.save(tmp_path / "in" / f"{name}.png")
    write_video(tmp_path / "in" / "c.mp4", scenes[:1] * 3)
    (tmp_path / "in" / "d2.png").write_bytes(b"cut off")
    command, journal = ("find", tmp_path / "c.mrot", tmp_path / "in", "--jsonl"), tmp_path / "journal"
    alone = run(*command).out
    journal.write_text(alone[: alone.index("\n") + 30])
    shared = torchrun("-m", "mentalrot", *command, "--resume", journal)
    assert alone.count('"photo"') == 7 and '"carton"' in alone and shared.stdout == alone, shared.stderr
    assert sorted(journal.read_text().splitlines()) == sorted(alone.splitlines())
    assert shared.returncode == 1 and shared.stderr.count("d2.png: cannot be read") == 1


def test_a_slow_process_does_not_end_the_job(monkeypatch):
    for name, value in {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("torch.distributed.init_process_group", start := mock.Mock())
    ProcessGroup()
    assert start.call_args.kwargs["timeout"].days >= 1


SHARING = """
import os, sys, numpy as np, torch, mentalrot as mr
from mentalrot.rbm._rbm import _FactorMatcher
model, images = mr.load(sys.argv[1]), np.random.default_rng(0).random((21, 16, 16))
alone = mr.transforming_distances(model, images[:5], images, distributed=False, precision="float32")
torch.set_num_threads(1 + int(os.environ["RANK"]))  # as on machines that differ
gallery = np.random.default_rng(1).random((90, 16, 16))
knn = mr.TransformingKNN(model, 3, shortlist=30, precision="float32").fit(gallery, np.arange(90))
np.testing.assert_allclose(knn.kneighbors(images), knn.set_params(distributed=False).kneighbors(images), 1e-4)
scored, score = [], _FactorMatcher.score
_FactorMatcher.score = lambda self, queries, gallery: scored.append(len(gallery)) or score(self, queries, gallery)
np.testing.assert_allclose(mr.transforming_distances(model, images[:5], images, precision="float32"), alone, 1e-4)
print(sum(scored), flush=True)
if os.environ["RANK"] == "1":
    _FactorMatcher.score = lambda *_: os._exit(9)
print(mr.transforming_distances(model, images[:5], images, precision="float32"))
"""


def test_python_calls_share_the_work_and_a_death_is_an_error(project):
    """Started by hand, as on two nodes, so that no launcher is there to stop the survivor."""
    common = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    command = [sys.executable, "-c", SHARING, project / "rbm.mrot"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=common | {"RANK": rank}, **pipes) for rank in "01"]
    (first, error), (second, _) = (process.communicate(timeout=240) for process in processes)
    assert (first, second) == ("10\n", "11\n"), error
    assert [process.returncode for process in processes] == [1, 9] and "no complete answer" in error
