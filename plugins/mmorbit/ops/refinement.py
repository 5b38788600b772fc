"""Enlarging targets that take up little of a picture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mmorbit.ops.cropping import widened
from mmorbit.ops.tiling import cut_sides
from mmorbit.ops.votes import Votes
from mmorbit.structures import Window

FILL = 0.7  # of the picture's longer side
MAX_ZOOM = 2.0
MIN_ZOOM = 1.05  # a smaller step is not worth a second pass
MARGIN = 0.15, 20  # a share of the targets' span, and pixels
EDGE = 4  # pixels


def refined(
    glance: Votes, look: Callable[[Window, list[int]], Votes], height: int, width: int
) -> Votes:
    """`look` runs the network on a window of its input, enlarged to a height and width."""

    def nearer(window: Window, zoom: float) -> Votes:
        size = np.subtract(window[2:], window[:2])
        enlarged = np.rint(zoom * size).astype(int)
        votes = look(window, enlarged[::-1].tolist())
        return replace(votes, window=window, zooms=tuple(enlarged / size))

    if glance.test_cfg['zoom_in']:  # the predictor does it, from the picture's own pixels
        return glance
    boxes = glance.likely_boxes()
    boxes = boxes[(boxes[:, :2] < (width, height)).all(axis=1)]  # not those in the padding
    if (zoom := refinement_zoom(boxes, max(height, width))) == 1:
        return glance
    first, last, whole = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0), (0, 0, width, height)
    margin = MARGIN[0] * (last - first).max() + MARGIN[1]  # for parts that the glance missed
    window = widened(np.floor([first - margin, last + margin]), 0, whole)
    votes = nearer(window, zoom)
    if cut_sides(votes.likely_boxes(), window, whole, EDGE).any():
        return nearer(whole, zoom**0.5)  # the glance missed a part, of unknown length
    return votes


def refinement_zoom(boxes: np.ndarray, side: float) -> float:
    """The zoom at which `boxes` together span `FILL` of `side`; it never shrinks them."""
    if not len(boxes):
        return 1
    span = np.ptp(boxes.reshape(-1, 2), axis=0).max()
    zoom = min(float(FILL * side / max(span, 1)), MAX_ZOOM)
    return zoom if zoom >= MIN_ZOOM else 1
