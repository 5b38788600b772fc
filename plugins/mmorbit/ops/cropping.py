"""Choosing a window of an image. Each stays inside its `frame`, unless it is the larger."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mmorbit.structures import Window


def widened(box: ArrayLike, margin: float, frame: Window) -> Window:
    """The whole pixels within `margin` of `box`."""
    first, last = np.reshape(box, (2, 2))
    wide = np.r_[np.floor(first - margin), np.ceil(last + margin)]
    x1, y1, x2, y2 = wide.clip(frame[:2] * 2, frame[2:] * 2).astype(int).tolist()
    return x1, y1, x2, y2


def corner_over(
    focus: ArrayLike, size: ArrayLike, frame: ArrayLike, where: ArrayLike
) -> np.ndarray:
    """Of a crop of `size` that holds the box `focus` or lies in it, as far as the frame allows.

    `where` chooses among such crops, from 0 to 1 in x and y.
    """
    on_focus, in_frame = (
        np.sort([first, last - size], axis=0)
        for first, last in np.reshape([focus, frame], (2, 2, 2))
    )
    low, high = on_focus.clip(*in_frame)
    return np.asarray(low + (high - low) * where)


def window_over(focus: ArrayLike, side: ArrayLike, frame: Window, where: ArrayLike = 0.5) -> Window:
    """As `corner_over`, in whole pixels, and no larger than the frame."""
    size = np.minimum(side, np.subtract(frame[2:], frame[:2])).astype(int)
    corner = np.rint(corner_over(focus, size, frame, where)).astype(int)
    x1, y1, x2, y2 = np.r_[corner, corner + size].tolist()
    return x1, y1, x2, y2


def merged(boxes: np.ndarray) -> np.ndarray:
    """Boxes that hold all of these, and of which no two meet."""
    shapes, count = shapely.box(*boxes.T), -1
    while len(shapes) != count and (count := len(shapes)):
        shapes = shapely.envelope(shapely.get_parts(shapely.union_all(shapes)))
    return np.asarray(shapely.bounds(shapes))
