"""Made-up things to photograph, and a way to run commands."""

import contextlib
import io
import json
import os
import sys
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from mentalrot.cli import main

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "mentalrot"]
needs_models = pytest.mark.skipif("MENTALROT_DATA" not in os.environ, reason="downloads DINOv2 or SAM")


def photos(thing, degrees=0.0, side=64):
    """A smooth random pattern on a disc, turned by `degrees`, as an 8-bit grey picture."""
    pattern = ndimage.gaussian_filter(np.random.default_rng(thing).normal(size=(side, side)), side / 16)
    disc = np.clip(0.45 * side - np.hypot(*np.indices((side, side)) - (side - 1) / 2), 0, 1)
    turned = ndimage.rotate(pattern / pattern.std(), degrees, reshape=False, order=1)
    return Image.fromarray((disc * (150 + 40 * turned).clip(0, 255)).astype(np.uint8))


def write_views(root, things, angles):
    for thing in things:
        (root / f"thing {thing}").mkdir(parents=True, exist_ok=True)
        for angle in angles:
            photos(thing, angle).save(root / f"thing {thing}" / f"{angle}.png")
    return root


def write_video(path, pictures, codec="libx264", rotation=0, aspect=None, options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=30)
        (stream.width, stream.height), stream.bit_rate = pictures[0].size, 2_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        if aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture.convert("RGB"))))
        container.mux(stream.encode())
    return path


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def run(*arguments):
    """A command, run in this process."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.buffer.getvalue().decode(), err.getvalue())
