"""A two-parameter CFAR over one polarisation or two, as ships are found in Sentinel-1."""

import numpy as np
from scipy import ndimage

TARGET, GUARD, BACKGROUND = 3, 41, 81  # sides in pixels; the guard holds a ship of 400 m
CENSORED = 4  # spreads; what is brighter is left out of a second estimate of the background
JOINING = 3  # pixels, on each side of an echo's parts


def contrast(amplitudes: np.ndarray) -> np.ndarray:
    """For (bands, height, width): each pixel's spreads over the background, of log-normal clutter.

    The bands' powers are added, each over its own background's.
    """
    data = (amplitudes > 0).all(axis=0)
    powers, kept = ndimage.uniform_filter(amplitudes**2, (1, TARGET, TARGET)), data
    for _ in range(2):
        levels = np.array([_around(one, kept) for one in powers]).clip(1e-9)
        logs = np.log((powers / levels).sum(axis=0).clip(1e-9))
        mean = _around(logs, kept)
        spreads = (logs - mean) / np.sqrt((_around(logs**2, kept) - mean**2).clip(1e-6))
        kept = data & ~ndimage.maximum_filter(spreads > CENSORED, 2 * JOINING + 1)
    return spreads * data


def boxes_over(spreads: np.ndarray, threshold: float) -> np.ndarray:
    """x1, y1, x2, y2 of each echo."""
    bright = spreads > threshold
    groups = ndimage.label(ndimage.maximum_filter(bright, 2 * JOINING + 1))[0] * bright
    found = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(groups)]
    return np.reshape(found, (-1, 4))


def _around(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The mean of the `kept` pixels between the guard's square and the background's."""
    total, count = (
        BACKGROUND**2 * ndimage.uniform_filter(one, BACKGROUND)
        - GUARD**2 * ndimage.uniform_filter(one, GUARD)
        for one in (values.astype(float) * kept, kept.astype(float))
    )
    return total / count.clip(1)
