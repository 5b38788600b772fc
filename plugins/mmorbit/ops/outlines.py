"""Targets' outlines as shapely shapes. (0, 0) is the outer corner of the first pixel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

ELLIPSE_POINTS = 256
MIN_VISIBLE_SHARE = 0.25  # a target that is cut down to less is no longer labelled


def inscribed_ellipse(box: np.ndarray) -> shapely.Geometry:
    turn = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return shapely.Polygon((box[:2] + box[2:] + circle * (box[2:] - box[:2])) / 2)


def shape_of_rings(rings: Sequence[Any]) -> shapely.Geometry:
    """The area inside COCO polygons; a ring that crosses itself is mended."""
    polygons = [shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in rings if len(ring) >= 6]
    return shapely.union_all([one if one.is_valid else _mended(one) for one in polygons])


def _mended(polygon: shapely.Polygon) -> shapely.Geometry:
    """By COCO's even-odd rule. `make_valid` counts an edge that is drawn twice only once."""
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(polygon.exterior)]))
    within = shapely.get_coordinates(shapely.point_on_surface(faces))
    return shapely.union_all(faces[shapely.contains_xy(polygon, within)])


def shape_of_mask(mask: np.ndarray) -> shapely.Geometry:
    """The area of a bitmap's true pixels."""
    rows, edges = np.nonzero(np.diff(mask.astype(bool), axis=1, prepend=False, append=False))
    return shapely.union_all(shapely.box(edges[::2], rows[::2], edges[1::2], rows[::2] + 1))


def rings_of_shape(shape: shapely.Geometry) -> list[np.ndarray]:
    """COCO polygons for the parts of `shape` that have an area."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [_ring(part) for part in parts if part.area > 0]


def _ring(polygon: shapely.Polygon) -> np.ndarray:
    """COCO has no holes, so the ring runs out to each one, round it, and back the same way."""
    outside = shapely.get_coordinates(polygon.exterior)
    detours = [np.vstack([outside[:1], hole.coords]) for hole in polygon.interiors]
    return np.vstack([outside[:-1], *detours]).ravel()
