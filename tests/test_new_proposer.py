"""The recipe in CONTRIBUTING.md for a new stage of `find`, followed to the letter."""

import re
import sys

from fastcore.nbio import mk_cell, new_nb, write_nb
from nbdev.export import nb_export
from PIL import Image
from support import ROOT

import mentalrot.finding
from mentalrot.experiments._scenes import drawn_things


def test_one_new_notebook_adds_a_proposer(tmp_path, monkeypatch):
    cell, use = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    write_nb(new_nb([mk_cell(cell)]), tmp_path / "21_middle.ipynb")
    nb_export(str(tmp_path / "21_middle.ipynb"), str(tmp_path / "mentalrot"))
    monkeypatch.setattr(
        mentalrot.finding, "__path__", [*mentalrot.finding.__path__, str(tmp_path / "mentalrot/finding")]
    )
    exec(use, names := {})
    del sys.modules["mentalrot.finding._middle"]

    photo, carton = Image.new("RGB", (480, 240), "#bbb"), drawn_things()["carton"]
    for left in (10, 180):
        photo.paste(carton.resize((120, 120)), (left, 60), carton.resize((120, 120)))
    (found,) = names["recogniser"].enrol("carton", carton).find(photo)
    assert found.box[0] < 240 < found.box[2]
