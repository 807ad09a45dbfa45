"""Recognise a thing in a pose never seen, by learning how things turn."""

import lazy_loader as _lazy_loader

__version__ = "0.1.0"

# The kinds of model, simplest first. A line here makes one a `--method`, and a candidate of `auto`.
_METHODS = {"plain": "EmbeddingModel", "orbit": "OrbitModel", "rbm": "GatedRBM", "auto": "ModelSelector"}

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
