"""A trained model, ready for any image."""

import ctypes
import sys
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

from mmorbit.compat.requirements import require_stack
from mmorbit.inference.onnx_backend import OnnxBackend
from mmorbit.inference.predictor import Predictor, Settings
from mmorbit.model_file.exported import SUFFIX, export_of
from mmorbit.model_file.portable import locate_model, read_description
from mmorbit.structures import Instances

LOADING = Lock()  # not a detector's own, which could then not be pickled


class Detector(Predictor):
    """`Detector(model, **settings)(image)` gives a list of `Detection`, the best first.

    `model` is a shipped model's name, a run folder, a `model.safetensors` or an exported file.
    `image` is a file, a product's folder or zip, or an array with colours in OpenCV's order.
    """

    def __init__(
        self, model: str | PathLike[str], device: str | None = None, **settings: Any
    ) -> None:
        self.path, self.device = locate_model(Path(model)), device
        super().__init__(read_description(self.path), Settings(**settings))
        self.exported: Path | None = self.path
        if self.path.suffix != SUFFIX:
            self.exported = None if prefers_pytorch(device) else export_of(self.path)

    @property
    def backend(self) -> Callable[..., Instances]:  # type: ignore[override]
        with LOADING:  # several threads may ask at once
            return self._backend

    def load(self) -> None:
        """Build the network now, and not at the first image."""
        _ = self.backend

    @cached_property
    def _backend(self) -> Callable[..., Instances]:
        if self.exported:
            return OnnxBackend(self.exported, self.description, self.least_score)
        require_stack()
        from mmorbit.engine.torch_backend import load_backend

        return load_backend(self.path, self.description, self.least_score, self.device)


def prefers_pytorch(device: str | None = None) -> bool:
    """It is the faster only on a GPU."""
    if device not in (None, 'cpu'):
        return True
    if not find_spec('mmdet'):
        return False
    return not find_spec('onnxruntime') or (not device and _has_gpu())


def _has_gpu() -> bool:
    """The driver is asked first, since torch takes seconds to import."""
    try:
        if ctypes.CDLL('nvcuda.dll' if sys.platform == 'win32' else 'libcuda.so.1').cuInit(0):
            return False
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
