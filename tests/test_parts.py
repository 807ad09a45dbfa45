"""Each part offers its names, and loads no more than it must."""

import importlib
import re
import subprocess
import sys

import pytest
from support import ROOT

PACKAGES = ["mentalrot", *(f"mentalrot.{path.parent.name}" for path in sorted(ROOT.glob("mentalrot/*/__init__.py")))]


@pytest.mark.parametrize("name", PACKAGES)
def test_every_offered_name_loads_and_is_shown_to_mypy(name):
    package = importlib.import_module(name)
    assert package.__all__ and all(hasattr(package, each) for each in package.__all__)
    with open(package.__file__) as file:
        shown = set(re.findall(r"from \.(\w+) import", file.read()))
    assert shown == {module for module, names in package._NAMES.items() if names}


def test_files_devices_and_saving_need_neither_scikit_learn_nor_matplotlib():
    script = """
import sys
from mentalrot.cli import make_parser, print_records
from mentalrot.core import ProcessGroup, blocks, check_number, checksum, default_device, progress, resolve_device
from mentalrot.encoders import load_dinov2
from mentalrot.io import as_image, check_output, read_files, read_pictures
from mentalrot.reports import REPORT
from mentalrot.store import load
from mentalrot.classifying import rejection_threshold
from mentalrot.store import save
from mentalrot.reports import write_page
make_parser()
print(*{"sklearn", "matplotlib"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
