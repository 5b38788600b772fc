"""How far to enlarge targets that take up little of a picture."""

import numpy as np

from mmorbit.imagery.raster import Window

FILL = 0.7  # of the picture's longer side
MOST_ZOOM = 2.0
LEAST_ZOOM = 1.05  # a smaller step is not worth a second pass
MARGIN = 0.15, 20  # a share of the targets' span, and pixels
EDGE = 4  # pixels


def close_up_zoom(boxes: np.ndarray, side: float) -> float:
    """The zoom at which `boxes` together span `FILL` of `side`; it never shrinks them."""
    if not len(boxes):
        return 1
    span = np.ptp(boxes.reshape(-1, 2), axis=0).max()
    zoom = min(float(FILL * side / max(span, 1)), MOST_ZOOM)
    return zoom if zoom >= LEAST_ZOOM else 1


def close_up_window(boxes: np.ndarray, height: int, width: int) -> Window:
    """All of `boxes`, with room for the parts that a first look missed."""
    corners = boxes.reshape(-1, 2)
    margin = MARGIN[0] * np.ptp(corners, axis=0).max() + MARGIN[1]
    wide = np.r_[corners.min(axis=0) - margin, corners.max(axis=0) + margin]
    left, top, right, bottom = wide.clip(0, (width, height) * 2).astype(int).tolist()
    return left, top, right, bottom


def is_cut(boxes: np.ndarray, window: Window, picture: Window) -> bool:
    """Whether a box reaches a side of `window` that is not the picture's own."""
    reaching = (boxes - window) * (1, 1, -1, -1) < EDGE
    return bool((reaching & np.not_equal(window, picture)).any())
