"""Cutting a scene into windows."""

import itertools

import numpy as np

from mmorbit.structures import Window, centres_of

MAX_SHRINKING = 1.25  # an image that would have to shrink more is cut into windows
OVERLAP = 0.25
COARSEST_CELLS = 40  # across a window of sar_fast
EDGE = 0.02  # of a window's side; a box this near its edge may be a cut one
CORE_MARGIN = 4  # pixels; two windows may place one target's centre a little differently


def longer_side(extent: Window) -> int:
    return max(extent[2] - extent[0], extent[3] - extent[1])


def needs_windows(extent: Window, window: int) -> bool:
    return longer_side(extent) > MAX_SHRINKING * window


def centred_in(boxes: np.ndarray, area: Window) -> np.ndarray:
    centres = centres_of(boxes)
    return ((centres >= area[:2]) & (centres < area[2:])).all(axis=1)


def owned_by(boxes: np.ndarray, core: Window) -> np.ndarray:
    """Which detections the window with this core is to answer for."""
    x1, y1, x2, y2 = core
    return centred_in(
        boxes, (x1 - CORE_MARGIN, y1 - CORE_MARGIN, x2 + CORE_MARGIN, y2 + CORE_MARGIN)
    )


def cut_sides(boxes: np.ndarray, window: Window, picture: Window, reach: float) -> np.ndarray:
    """Left, top, right and bottom. The picture's own edges cut nothing that could be mended."""
    return ((boxes - window) * (1, 1, -1, -1) < reach) & np.not_equal(window, picture)


def tile(extent: Window, window: int) -> list[tuple[Window, Window]]:
    """Overlapping windows, each with its core; the cores cover the extent exactly once."""
    return grid(extent, window) if needs_windows(extent, window) else [(extent, extent)]


def grid(
    extent: Window, window: int, overlap: float = OVERLAP, snug: bool = False
) -> list[tuple[Window, Window]]:
    """As `tile`, but even a little more than `window` is cut up.

    `snug` windows are no larger than needed, and start where a network's cells would on the whole.
    """
    columns, rows = (_spans(extent[n], extent[n + 2], window, overlap, snug) for n in (0, 1))
    return [
        ((x[0], y[0], x[1], y[1]), (x[2], y[2], x[3], y[3]))
        for y, x in itertools.product(rows, columns)
    ]


def _spans(first: int, last: int, window: int, overlap: float, snug: bool) -> list[list[int]]:
    side = min(window, last - first)
    count = 1 + int(np.ceil((last - first - side) / (window * (1 - overlap))))
    if snug:
        side = min(int(np.ceil((last - first + (count - 1) * window * overlap) / count)), side)
    starts = np.linspace(first, last - side, count).round().astype(int)
    ends = starts + side
    if snug:
        starts -= (starts - first) % max(window // COARSEST_CELLS, 1)
    borders = np.r_[first, (starts[1:] + ends[:-1]) // 2, last]
    return np.column_stack([starts, ends, borders[:-1], borders[1:]]).tolist()
