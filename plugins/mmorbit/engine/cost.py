"""What a model costs to hold and to run."""

import statistics
import timeit
from pathlib import Path

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from mmorbit.engine.torch_backend import built_model, load_backend
from mmorbit.inference.predictor import Predictor, Settings
from mmorbit.model_file.portable import read_description

TIMINGS = 7


def cost_of(path: Path, side: int, device: str | None) -> tuple[float, float, float]:
    """Millions of parameters; and billions of multiply-adds and milliseconds for one image.

    The image is noise of this `side`, which the model resizes as it would any other.
    """
    description = read_description(path)
    parameters = sum(one.numel() for one in built_model(path, description).parameters())
    backend = load_backend(path, description, description.threshold, device)
    noise = np.random.default_rng(0).rayleigh(20, (side, side)).astype(np.uint8)
    with Predictor(description, Settings()).open(noise, 'Noise') as scene:
        pixels = scene.read(scene.extent)
    with FlopCounterMode(display=False) as counter:
        backend(pixels, (side, side))
    _, *seconds = timeit.repeat(lambda: backend(pixels, (side, side)), number=1, repeat=1 + TIMINGS)
    return parameters / 1e6, counter.get_total_flops() / 2e9, 1000 * statistics.median(seconds)
