"""Weights in a quarter of the space: 8 bits each, with a scale for each output channel."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from mmorbit.errors import MMOrbitError
from mmorbit.model_file.dinov2 import PREFIX, dinov2_weights

SCALE = ':scale'  # ends the name of a weight's scales
BORROWED = ':dinov2'  # ends the name of an empty tensor that stands for one of DINOv2's
MIN_SIZE = 20_000  # smaller tensors, the heads' last layers among them, would save little


def compacted(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Those that are still DINOv2's own are left out."""
    stored = dict(weights)
    public = dinov2_weights() if f'{PREFIX}cls_token' in weights else {}
    for name, weight in weights.items():
        if name in public and np.array_equal(weight, public[name]):
            stored[name + BORROWED] = stored.pop(name).ravel()[:0]
        elif weight.dtype == np.float32 and weight.ndim > 1 and weight.size >= MIN_SIZE:
            peaks = abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True)
            scales = stored[name + SCALE] = np.maximum(peaks / 127, np.finfo(np.float32).tiny)
            stored[name] = (weight / scales).round().astype(np.int8)
    return stored


def expanded(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    borrowed = [name.removesuffix(BORROWED) for name in stored if name.endswith(BORROWED)]
    public = dinov2_weights() if borrowed else {}
    return {name: public[name] for name in borrowed} | {
        name: weight * stored[name + SCALE] if name + SCALE in stored else weight
        for name, weight in stored.items()
        if not name.endswith((SCALE, BORROWED))
    }


def read_weights(path: Path) -> dict[str, np.ndarray]:
    try:
        return expanded(load_file(path))
    except (SafetensorError, TypeError, ValueError, KeyError) as error:
        raise MMOrbitError(f'{path} has damaged weights ({error!r}). Use another copy.') from error
