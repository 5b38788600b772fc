"""A second opinion on ships: how far each stands out of its surroundings, as a CFAR sees it."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from mmorbit.ops.cropping import widened
from mmorbit.structures import Instances

GUARD, BACKGROUND = 8, 48  # pixels around a box
SPREADS = (2, 12)  # less contrast costs no more, and more gains nothing
PERCENTILES = (16, 50, 84)  # a normal's mean and spread, which a neighbouring ship hardly moves


def weighed_by_contrast(found: Instances, grey: np.ndarray) -> Instances:
    """Scales the odds of each by the root of its contrast, in a window of logarithmic grey."""
    spreads = np.clip([_contrast(grey[..., 0], box) for box in found.boxes], *SPREADS)
    kept = found.scores * np.sqrt(spreads / SPREADS[1])
    return replace(found, scores=kept / (kept + 1 - found.scores))


def _contrast(grey: np.ndarray, box: np.ndarray) -> float:
    """The brightest 3 x 3 pixels of the box, in spreads over its background."""
    x1, y1, x2, y2 = widened(box, BACKGROUND, (0, 0, grey.shape[1], len(grey)))
    around = grey[y1:y2, x1:x2]
    smooth = np.asarray(Image.fromarray(around).filter(ImageFilter.BoxBlur(1)))

    def within(margin: int) -> tuple[slice, slice]:
        left, top, right, bottom = widened(box, margin, (x1, y1, x2, y2))
        return np.s_[top - y1 : bottom - y1, left - x1 : right - x1]

    background = around > 0  # the rest is fill
    background[within(GUARD)] = False
    if not background.any():
        return np.inf
    counts = np.bincount(smooth[background]).cumsum()  # quicker than `np.percentile`
    low, middle, high = np.searchsorted(100 * counts / counts[-1], PERCENTILES)
    return float((smooth[within(0)].max(initial=0) - middle) / max((high - low) / 2, 1))
