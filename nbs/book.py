"""What the notebooks share and the package doesn't need: the run settings of settings.ini, and toy data."""

import configparser
import os
from pathlib import Path

import numpy as np
import torch
from matplotlib import rcParams
from PIL import Image
from scipy import ndimage

_parser = configparser.ConfigParser()
_parser.read(Path(__file__).parents[1] / "settings.ini")
_settings = _parser["notebooks"]

SEED = _settings.getint("seed", 0)
PRESET = _settings["preset"]
DEVICE = _settings["device"].replace("auto", "cuda" if torch.cuda.is_available() else "cpu")
if _settings["data"]:
    os.environ.setdefault("MENTALROT_DATA", _settings["data"])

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
    from mentalrot._energy import Weights

    generator = torch.Generator().manual_seed(SEED)
    shapes = [(pixels, 2 * hidden), (pixels, 2 * hidden), (hidden, 2 * hidden), (pixels,), (hidden,)]
    return Weights(*(scale * torch.randn(shape, generator=generator, dtype=dtype) for shape in shapes))


def shift_weights(hidden: int = 32):
    """A gated RBM trained, in a few seconds, on cyclic shifts of `shifting_textures`."""
    from mentalrot._contrastive_divergence import fit_weights
    from mentalrot._sequences import ViewSampler, group_sequences

    images, sequence = shifting_textures(500)
    sampler = ViewSampler(group_sequences(len(images), sequence))
    generator = torch.Generator().manual_seed(SEED)
    return fit_weights(torch.tensor(images).flatten(1), sampler, hidden, 2 * hidden, generator, steps=1500, learning_rate=0.01)[0]


def write_folders(root: Path, images: np.ndarray, names) -> None:
    """Each texture as a PNG, numbered in order, in the subfolder of its name."""
    for number, (image, name) in enumerate(zip(images, names, strict=True)):
        (root / str(name)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((128 + 30 * image).clip(0, 255).astype(np.uint8)).save(root / str(name) / f"{number}.png")
