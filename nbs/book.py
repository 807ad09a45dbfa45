"""What the notebooks share and the package doesn't need: the run settings of settings.ini, and toy data.

Each part's folder links to this file, so that its notebooks can import it.
"""

import base64
import configparser
import dataclasses
import functools
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from IPython.display import Image as Picture
from IPython.display import Markdown
from matplotlib import rcParams
from PIL import Image, ImageDraw
from scipy import ndimage

_parser = configparser.ConfigParser()
_parser.read(Path(__file__).resolve().parents[1] / "settings.ini")
_settings = _parser["notebooks"]

SEED = _settings.getint("seed", 0)
PRESET = _settings["preset"]
DEVICE = _settings["device"].replace("auto", "cuda" if torch.cuda.is_available() else "cpu")
if _settings["data"]:
    os.environ.setdefault("MENTALROT_DATA", _settings["data"])

warnings.filterwarnings("ignore", "IProgress")  # tqdm asks for widgets, which a stored notebook cannot show
torch.manual_seed(SEED)
rcParams.update({"figure.dpi": 80, "axes.spines.top": False, "axes.spines.right": False})


def shifting_textures(count: int, width: int = 12, seed: int = SEED) -> tuple[np.ndarray, np.ndarray]:
    """Random textures, 4 pixels high, each in every cyclic shift to the right; and each image's sequence."""
    noise = np.random.default_rng(seed).normal(size=(count, 4, width))
    textures = ndimage.gaussian_filter1d(noise, 0.7, axis=2, mode="wrap")
    textures /= textures.std()
    shifts = np.stack([np.roll(textures, shift, axis=2) for shift in range(width)], axis=1)
    return shifts.reshape(-1, 4, width).astype(np.float32), np.repeat(np.arange(count), width)


def random_weights(pixels: int, hidden: int, scale: float = 0.4, dtype: torch.dtype = torch.float64):
    """A gated RBM with random weights and biases, for checking identities that hold for any model."""
    from mentalrot.rbm import Weights

    generator = torch.Generator().manual_seed(SEED)
    shapes = [(pixels, 2 * hidden), (pixels, 2 * hidden), (hidden, 2 * hidden), (pixels,), (hidden,)]
    return Weights(*(scale * torch.randn(shape, generator=generator, dtype=dtype) for shape in shapes))


def shift_weights(hidden: int = 32):
    """A gated RBM trained, in a few seconds, on cyclic shifts of `shifting_textures`."""
    from mentalrot.core import ViewSampler, group_sequences
    from mentalrot.rbm import fit_weights

    images, sequence = shifting_textures(500)
    sampler = ViewSampler(group_sequences(len(images), sequence))
    generator = torch.Generator().manual_seed(SEED)
    return fit_weights(
        torch.tensor(images).flatten(1), sampler, hidden, 2 * hidden, generator, steps=1500, learning_rate=0.01
    )[0]


def write_folders(root: Path, images: np.ndarray, names) -> None:
    """Each texture as a PNG, numbered in order, in the subfolder of its name."""
    for number, (image, name) in enumerate(zip(images, names, strict=True)):
        (root / str(name)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((128 + 30 * image).clip(0, 255).astype(np.uint8)).save(root / str(name) / f"{number}.png")


RESULTS = Path(__file__).resolve().parent / "results"


def results(name: str):
    """The committed results of an experiment's full preset."""
    from mentalrot.experiments import Results

    return Results(**json.loads((RESULTS / f"{name}.json").read_text()))


def as_fit(found):
    """The same results with `auto`, the default method, named after the command that runs it."""
    return dataclasses.replace(found, tables=json.loads(re.sub(r"\bauto\b", "fit", json.dumps(found.tables))))


def _unbroken(text: str) -> Markdown:
    """So that a narrow page never breaks a line inside a value."""
    return Markdown(re.sub(r"(?<=\d) (?=[±(])|(?<=±) |(?<=\(about) ", "\xa0", text))


def tables(found, *names: str) -> Markdown:
    return _unbroken("\n\n".join(map(found.markdown, names)))


def cells(found, table: str):
    """A function of a row and a column, which gives that cell's mean."""
    return functools.partial(found.mean, table)


def beside_published(found, table: str, published: dict[str, list]) -> Markdown:
    """A table, with each row's published figures in brackets after ours."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in found.markdown(table).splitlines()]
    rows[0][0] += " (published)"
    for row in rows:
        for column, figure in enumerate(published.get(row[0], []), 1):
            row[column] += f" ({figure})" if figure else ""
    return _unbroken("\n".join(f"| {' | '.join(row)} |" for row in rows))


def picture(found, name: str):
    return Picture((RESULTS / f"{found.name}-{name}.png").read_bytes())


def method(found) -> Markdown:
    """How the results were made."""
    settings = ", ".join(f"`{key}={json.dumps(value)}`" for key, value in found.settings.items())
    spread = ", shown as mean ± standard deviation" * (len(found.seeds) > 1)
    command = f"`mentalrot reproduce {found.name} --preset {found.preset}`"
    return Markdown(f"From {command}, on {found.machine}. Seeds {found.seeds}{spread}. Settings: {settings}.")


def claims(*rows: tuple[str, bool | None, str]) -> Markdown:
    """Each claim, whether it holds (None if it cannot be tested here), and the evidence."""
    verdicts = {True: "holds", False: "**does not hold**", None: "cannot be tested here"}
    lines = [f"| {claim} | {verdicts[holds]} | {evidence} |" for claim, holds, evidence in rows]
    return Markdown("\n".join(["| Claim | Verdict | Evidence |", "| ------ | --- | ------ |", *lines]))


def exceeds(claim: str, first: float, second: float, by: float = 1) -> tuple[str, bool, str]:
    """A row for `claims`, which holds if `first` is above `second` by more than `by`."""
    return claim, bool(first > second + by), f"{first:.1f} against {second:.1f}"


def photos(name: str) -> Path:
    """The folder of one set of real photos."""
    from mentalrot.benchmarks._photo_sets import photo_folder

    return photo_folder(name)


def drawn() -> dict[str, Image.Image]:
    from mentalrot.experiments._scenes import drawn_things

    return drawn_things()


def scene(labels=("bracket", "carton", "fish"), seed: int = 0) -> tuple[np.ndarray, list[dict]]:
    """Drawn things on a real photo, and each one's label, box and roll."""
    from mentalrot.experiments._scenes import cluttered_scene

    picture, truths = cluttered_scene(labels, seed)
    return np.asarray(picture), truths


def gradients():
    """The backbone that needs no download."""
    from mentalrot.encoders import BACKBONES

    return BACKBONES["gradients"](None, torch.device("cpu"))


def drawn_sight(photo: np.ndarray):
    """What the features that need no download see in a photo."""
    from mentalrot import Recogniser

    return Recogniser("gradients").look(photo)


def networks():
    """The three pretrained networks."""
    from mentalrot import Recogniser

    return Recogniser(device="cpu")._networks()


@functools.cache
def sight():
    """What they see in the shop photo of `carton`. The tests name a folder in which the notebooks share it."""
    from mentalrot import Recogniser

    return Recogniser(device="cpu", cache=os.environ.get("BOOK_SIGHTS")).look(carton()[2])


@functools.cache
def shop():
    """The task of finding that carton, which is its only thing."""
    from mentalrot import Recogniser

    recogniser = Recogniser(device="cpu").enrol(*carton()[:2])
    return recogniser._task(recogniser._catalogue)


@functools.cache
def shop_pair():
    """The carton, the pair of it and the object that is most like it, and the backbone."""
    (thing,), backbone, recaller = shop().catalogue.things, shop().backbone, shop().stages.recaller
    return thing, max(recaller.alike(sight(), thing, False), key=lambda pair: pair.cues["lead"]), backbone


def shop_examined():
    """That pair, aligned, with its evidence."""
    thing, pair, backbone = shop_pair()
    return shop().stages.comparer.examine(sight(), pair, thing, backbone)


def over(picture: np.ndarray, values) -> np.ndarray:
    """A square picture, darkened where a map of `values` from 0 to 1 is low."""
    values = np.asarray(values, np.float32).reshape(round(np.asarray(values).size ** 0.5), -1)
    light = np.asarray(Image.fromarray(values.clip(0, 1)).resize(picture.shape[:2], Image.Resampling.NEAREST))
    return (picture[..., :3] * (0.1 + 0.9 * light[..., None])).astype(np.uint8)


@functools.cache
def things() -> dict:
    """The drawn things, enrolled with that backbone."""
    from mentalrot.things import Networks, View, cut_out, make_thing

    views = {label: View(cut_out(np.asarray(each), Networks(gradients())), label) for label, each in drawn().items()}
    return {label: make_thing(label, [view], gradients()) for label, view in views.items()}


def recoloured_things() -> list:
    """The drawn things, each with its colour channels in three orders. "012" is as it was drawn."""
    from mentalrot.things import Networks, View, cut_out, make_thing

    views = {label: cut_out(np.asarray(each), Networks(gradients())) for label, each in drawn().items()}
    return [
        make_thing(f"{label} {order}", [View(view[..., [*map(int, order), 3]], label)], gradients())
        for label, view in views.items()
        for order in ("120", "012", "201")
    ]


def region_of(view: np.ndarray, left: int, top: int):
    """The region of an RGBA view that is pasted there."""
    from mentalrot.things import Region

    return Region.of(view[..., 3] > 127, (left, top, left + view.shape[1], top + len(view)))


def overlap(outline: np.ndarray, truth: dict) -> float:
    from mentalrot.things import box_overlap

    return box_overlap((*outline.min(0), *outline.max(0)), truth["box"])


def outlined(photo: np.ndarray, outlines) -> np.ndarray:
    picture = Image.fromarray(photo)
    for outline in outlines:
        ImageDraw.Draw(picture).polygon(outline.ravel().tolist(), outline="magenta", width=3)
    return np.asarray(picture)


def panels(images: dict, inches: float = 3) -> Picture:
    """Titled pictures in a row, as a JPEG, which keeps a notebook with photos small."""
    from mentalrot.io import Plot

    height = inches * max(image.shape[0] / image.shape[1] for image in images.values())
    plot, file = Plot(inches * len(images), height + 0.3), io.BytesIO()
    for axes, (title, image) in zip(plot.subplots(1, len(images), squeeze=False)[0], images.items(), strict=True):
        axes.imshow(image, cmap="gray")
        axes.set_title(title, fontsize=8)
        axes.set_axis_off()
    plot.savefig(file, format="jpeg", dpi=100)
    return Picture(file.getvalue())


@functools.cache
def turning_objects(side: int = 64) -> np.ndarray:
    """COIL-20 (Nene, Nayar & Murase 1996) as `[20 objects, 72 views, side, side]`, from 0 to 255."""
    from mentalrot.datasets import load_coil20
    from mentalrot.experiments._trials import resized

    return resized(load_coil20().images, side).reshape(20, 72, side, side)


def object_views() -> torch.Tensor:
    """Every 10° of those objects as standardised rows, `[20, 36, 32 * 32]`."""
    from mentalrot.core import standardise

    return standardise(torch.tensor(turning_objects(32)[:, ::2]).reshape(-1, 1024)).view(20, 36, 1024)


def object_weights():
    """A gated RBM trained, in a few seconds, on the first ten of them."""
    from mentalrot.core import ViewSampler, group_sequences
    from mentalrot.rbm import fit_weights

    sampler = ViewSampler(group_sequences(360, np.arange(360) // 36))
    generator, rows = torch.Generator().manual_seed(SEED), object_views()[:10].flatten(0, 1)
    return fit_weights(rows, sampler, 48, 128, generator, 64, steps=900, learning_rate=0.004, weight_decay=0.3)[0]


def carton(number: int = 43) -> tuple[str, np.ndarray, np.ndarray]:
    """A carton's label, its catalogue picture, and a photo of it in a shop."""
    folder = photos("shelves")
    name, (truth,) = list(json.loads((folder / "truth.json").read_text()).items())[number]
    files = next((folder / "things" / truth["label"]).iterdir()), folder / "photos" / name
    return truth["label"], *(np.asarray(Image.open(file).convert("RGB")) for file in files)


class Shell:
    """Runs the `sh` blocks of a notebook's text, one at each call, exactly as a reader would paste them."""

    def __init__(self, notebook: str):
        cells = json.loads((Path(__file__).resolve().parent / "manual" / notebook).read_text())["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        self.blocks = re.findall(r"```sh\n(.*?)```", text, re.S)
        self.home = tempfile.TemporaryDirectory()
        self.folder = Path(self.home.name)

    def run(self) -> str:
        """Print what the next block printed, less its progress bars, and return its standard output."""
        settings = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        command = ["sh", "-ec", self.blocks.pop(0) + "pwd"]
        done = subprocess.run(command, cwd=self.folder, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        *results, folder = done.stdout.splitlines()
        told = [line for line in done.stderr.splitlines() if line.strip() and not re.search(r"\[\d\d:\d\d|\x1b", line)]
        print(*results, *(told if len(told) < 8 else [*told[:3], "...", *told[-2:]]), sep="\n")
        self.folder = Path(folder)
        return "\n".join(results)

    def picture_in(self, report: str, alt: str) -> Picture:
        found = re.search(rf'base64,([^"]+)" alt="{alt}"', (self.folder / report).read_text())
        return Picture(base64.b64decode(found[1]))
