"""One scale for all of a set's images, for networks that take any size."""

from collections.abc import Sequence

import numpy as np

from mmorbit.structures import LabelledImage

WINDOW = 1280  # in the network's pixels
MIN_MEDIAN, MAX_LENGTH = 24, 256  # of the targets, in the network's pixels
SCALES = (1 / 8, 4)
ZOOMS = (1.1, 2.2)
SHADOWS_ROOM = (1.3, 2)  # of the median length
SPREAD_BY_TURNING = 1.5  # of the box's length, among targets of one size


def fit_scale(images: Sequence[LabelledImage]) -> float:
    """1, unless most targets are tiny, or many are longer than a cell can see."""
    median, long = np.percentile(_lengths(images), [50, 95])
    return round(float(np.clip(min(max(MIN_MEDIAN / median, 1), MAX_LENGTH / long), *SCALES)), 2)


def fit_zoom(images: Sequence[LabelledImage]) -> tuple[float, float]:
    """A range for training. Where targets differ little in size, their size tells their class."""
    short, long = np.percentile(_lengths(images), [10, 90])
    most = round(float(np.clip((long / short / SPREAD_BY_TURNING) ** 0.7, *ZOOMS)), 2)
    return round(1 / most, 2), most


def shadows_context(images: Sequence[LabelledImage], scale: float) -> tuple[int, int]:
    """What a tile has to add to its target, to hold a shadow on any side of it."""
    median = np.median(_lengths(images))
    least, most = (round(share * scale * median) for share in SHADOWS_ROOM)
    return least, most


def longest(images: Sequence[LabelledImage]) -> float:
    return float(_lengths(images).max())


def _lengths(images: Sequence[LabelledImage]) -> np.ndarray:
    boxes = np.array([target.box for one in images for target in one.targets if not target.crowd])
    return (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
