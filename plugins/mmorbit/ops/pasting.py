"""From a small map of probabilities to a mask in an image's pixels."""

import numpy as np

from mmorbit.structures import Mask, Window


def paste(
    probabilities: np.ndarray,
    corner: np.ndarray,
    cell: np.ndarray,
    within: Window,
    threshold: float,
) -> Mask | None:
    """The pixels that pass `threshold` by bilinear interpolation, if any do `within`.

    The map's outer `corner` and the size of its `cell` are x and y. Beyond the map lie zeros.
    """
    spans, weights = [], []
    for axis in (0, 1):
        cells = np.flatnonzero((probabilities > 0).any(axis=axis))
        places = (np.arange(within[axis], within[axis + 2]) + 0.5 - corner[axis]) / cell[axis] - 0.5
        shares = (1 - abs(places[:, None] - cells).astype(np.float32)).clip(min=0)
        spans.append(reached := np.flatnonzero(shares.any(axis=1)))
        weights.append((shares[reached], cells))
    (across, columns), (down, rows) = weights
    mask = down @ probabilities[np.ix_(rows, columns)] @ across.T > threshold
    if not mask.any():
        return None
    left, right = np.flatnonzero(mask.any(axis=0))[[0, -1]]
    top, bottom = np.flatnonzero(mask.any(axis=1))[[0, -1]]
    x, y = int(within[0] + spans[0][left]), int(within[1] + spans[1][top])
    mask = mask[top : bottom + 1, left : right + 1].copy()
    return Mask((x, y, x + mask.shape[1], y + mask.shape[0]), mask)
