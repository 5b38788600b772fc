"""Weights in a quarter of the space: 8 bits each, with a scale for each output channel."""

from collections.abc import Mapping

import numpy as np

SCALE = ':scale'  # ends the name of a weight's scales
MIN_SIZE = 20_000  # smaller tensors, the heads' last layers among them, would save little


def compacted(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    stored = dict(weights)
    for name, weight in weights.items():
        if weight.dtype == np.float32 and weight.ndim > 1 and weight.size >= MIN_SIZE:
            peaks = abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True)
            scales = stored[name + SCALE] = np.maximum(peaks / 127, np.finfo(np.float32).tiny)
            stored[name] = (weight / scales).round().astype(np.int8)
    return stored


def expanded(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: weight * stored[name + SCALE] if name + SCALE in stored else weight
        for name, weight in stored.items()
        if not name.endswith(SCALE)
    }
