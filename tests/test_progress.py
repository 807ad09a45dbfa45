"""Progress bars appear on a terminal, and never in a log."""

import io
import itertools

import pytest

from mentalrot.core import progress
from mentalrot.io import read_files

JOBS = {
    "counting": lambda folder, verbose: progress(range(3), "counting", verbose),
    "reading": lambda folder, verbose: read_files(folder, str, verbose=verbose),
}


@pytest.mark.parametrize("title, terminal, verbose", list(itertools.product(JOBS, [True, False], [True, False])))
def test_a_bar_is_shown_only_on_a_terminal(title, terminal, verbose, tmp_path, monkeypatch):
    (tmp_path / "a.png").touch()
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr("tqdm.std.time", itertools.count(0, 5).__next__)  # each step takes five seconds
    list(JOBS[title](tmp_path, verbose))
    assert title in stream.getvalue() if terminal and verbose else not stream.getvalue()
