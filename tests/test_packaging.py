"""The package works when installed away from the checkout."""

import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
from support import ROOT


def call(*command, **options):
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_wheel(folder):
    shutil.copytree(ROOT / "mentalrot", folder / "source" / "mentalrot")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    call("-m", "build", folder / "source", "--outdir", folder / "dist")
    assert call("-m", "twine", "check", "--strict", *(folder / "dist").iterdir()).count("PASSED") == 2
    wheel = next((folder / "dist").glob("*.whl"))
    # Stubs, templates and weights are no Python modules, so the build leaves them out unless it is told.
    files = (path for path in (folder / "source").glob("mentalrot/**/*.*") if path.suffix != ".pyc")
    assert {path.relative_to(folder / "source").as_posix() for path in files} <= set(ZipFile(wheel).namelist())
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_commands_run(source, project, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")
    target = tmp_path / "installed"
    call(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        target,
        built_wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}",
    )
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    assert str(target) in call("-c", "import mentalrot; print(mentalrot.__file__)", **away)
    command = target / "bin" / "mentalrot"
    assert "mental rotation" in call(command, "demo", **away) and (tmp_path / "mentalrot-demo" / "turns.png").exists()
    assert "thing 23" in call(
        command,
        "classify",
        project / "orbit.mrot",
        project / "gallery",
        project / "queries",
        "--report",
        "r.html",
        **away,
    )


def test_nbdev_test_runs_a_notebook_or_says_what_is_missing():
    start = "import sys; {}from mentalrot.cli import nbdev_test; sys.exit(nbdev_test())"
    printed = call("-c", start.format(""), "nbs/io/01_files.ipynb", "--timing", cwd=ROOT)
    assert "Success" in printed and "01_files.ipynb: " in printed and printed.count("secs") == 1
    without = subprocess.run(
        [sys.executable, "-c", start.format("sys.modules['nbdev'] = None; ")], capture_output=True, text=True
    )
    assert without.returncode == 1 and "needs nbdev" in without.stderr
