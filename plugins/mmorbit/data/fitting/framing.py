"""How images reach a square input: whole and resized, or as windows."""

from collections.abc import Sequence

import numpy as np

from mmorbit.ops.tiling import longer_side, needs_windows
from mmorbit.structures import LabelledImage, Window, centres_of

SMALLEST_INPUT, LARGEST_INPUT, SCENE_INPUT = 256, 800, 512
SIZE_STEP = 32


def framed_side(extent: Window, window: int) -> int:
    """How many of the image's pixels span the network's input."""
    return window if needs_windows(extent, window) else longer_side(extent)


def fit_input_size(images: Sequence[LabelledImage]) -> int:
    """About the size of most images that can be taken whole."""
    sides = [longer_side(i.extent) for i in images if not needs_windows(i.extent, LARGEST_INPUT)]
    if 2 * len(sides) < len(images):
        return SCENE_INPUT
    size = SIZE_STEP * round(np.percentile(sides, 90) / SIZE_STEP)
    return int(np.clip(size, SMALLEST_INPUT, LARGEST_INPUT))


def window_side(images: Sequence[LabelledImage], input_size: int) -> int:
    """The input size, for native resolution, unless windows that small would cut up the targets."""
    lengths = [
        max(x2 - x1, y2 - y1)
        for image in images
        if needs_windows(image.extent, input_size)
        for x1, y1, x2, y2 in (target.box for target in image.targets)
    ]
    return max(input_size, int(2 * np.percentile(lengths, 95)) if lengths else 0)


def boxes_at_input(images: Sequence[LabelledImage], input_size: int) -> np.ndarray:
    """Every target as (centre x, centre y, width, height) in the network's pixels."""
    window, rows = window_side(images, input_size), []
    for image in images:
        side = framed_side(image.extent, window)
        rows += [(*target.box, input_size / side) for target in image.targets if not target.crowd]
    table = np.array(rows).reshape(-1, 5)
    boxes = table[:, :4] * table[:, 4:]
    return np.hstack([centres_of(boxes) % input_size, boxes[:, 2:] - boxes[:, :2]])
