"""Rotated boxes, each as its four corners."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mmorbit.structures import Target

RECTANGLE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2  # corners, as shares of the sides
# How much longer and wider than a hull its echo is drawn: a factor, resolution cells, and pixels.
ECHO_FACTORS, ECHO_CELLS, ECHO_PIXELS = np.array([(1.08, 1.25), (1.8, 1.2), (0, 3)])


def echo_of(hull: ArrayLike, resolution: float) -> np.ndarray:
    """A length and a width, in pixels."""
    return np.asarray(ECHO_FACTORS * hull + ECHO_CELLS * resolution + ECHO_PIXELS)


def hull_of(echo: ArrayLike, resolution: float) -> np.ndarray:
    return np.asarray((echo - echo_of((0, 0), resolution)) / ECHO_FACTORS)


def corners_around(points: ArrayLike) -> np.ndarray:
    """The smallest rectangle that holds (n, 2) points, as (4, 2) corners in order round it."""
    ring = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(points)))
    return ring[:4] if len(ring) > 2 else ring[[0, -1, -1, 0]]  # a point or a line


def mean_corners(boxes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eight numbers, from boxes that are wound alike, whichever corner each starts at."""
    turns = np.stack([np.roll(boxes, 2 * turn, axis=1) for turn in range(4)], axis=1)
    nearest = ((turns - boxes[0]) ** 2).sum(axis=2).argmin(axis=1)
    mean = np.average(turns[np.arange(len(boxes)), nearest], 0, weights)
    return corners_around(mean.reshape(4, 2)).ravel()


def corners_of_target(target: Target) -> np.ndarray:
    """Eight numbers: as labelled, or else around its outline, or else of its upright box."""
    if target.corners:
        return np.array(target.corners)
    if target.outline:
        return corners_around(np.concatenate(target.outline).reshape(-1, 2)).ravel()
    return np.array(target.box)[[0, 1, 2, 1, 2, 3, 0, 3]]


def any_turned(boxes: Iterable[ArrayLike]) -> bool:
    """Against labels that are all upright, a score of rotated boxes would mean nothing."""
    return any(len(np.unique(np.ravel(corners)[::2])) > 2 for corners in boxes)


def polygon_ious(first: ArrayLike, second: ArrayLike, crowds: ArrayLike = False) -> np.ndarray:
    """The IoU of each of `first` with each of `second`. A box's corners may be in any order.

    As in COCO, one of `second` that `crowds` flags gives the share of the other that it covers.
    """
    rows, columns, touching = touching_ious(first, second, crowds)
    ious = np.zeros((np.size(first) // 8, np.size(second) // 8))
    ious[rows, columns] = touching
    return ious


def touching_ious(
    first: ArrayLike, second: ArrayLike, crowds: ArrayLike = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and values of `polygon_ious` where the boxes' bounds meet."""
    ones, others = (
        shapely.convex_hull(shapely.linestrings(np.reshape(corners, (-1, 4, 2))))
        for corners in (first, second)
    )
    rows, columns = shapely.STRtree(others).query(ones)
    shared = shapely.area(shapely.intersection(ones[rows], others[columns]))
    beyond = shapely.area(others)[columns] - shared
    in_crowd = np.broadcast_to(crowds, len(others))[columns]
    union = shapely.area(ones)[rows] + np.where(in_crowd, 0, beyond)
    return rows, columns, shared / np.where(union > 0, union, np.inf)
