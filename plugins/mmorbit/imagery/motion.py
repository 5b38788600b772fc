"""Rigid motions of an image and of the shapes drawn on it.

Shapes use continuous coordinates: (0, 0) is the outer corner of the first pixel.
"""

import cv2
import numpy as np
import shapely

ELLIPSE_POINTS = 256


def motion_matrix(
    size: tuple[int, int], degrees: float, shift: np.ndarray, mirror: bool
) -> np.ndarray:
    """The 2x3 matrix that mirrors left to right, turns about the centre, then shifts."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cos, sin], [-sin, cos]]) * [-1 if mirror else 1, 1]
    centre = np.array(size) / 2
    return np.column_stack([linear, centre + shift - linear @ centre])


def move_image(
    image: np.ndarray, matrix: np.ndarray, fill: int = 0, nearest: bool = False
) -> np.ndarray:
    # OpenCV counts from pixel centres.
    offset = matrix[:, 2] + matrix[:, :2] @ (0.5, 0.5) - 0.5
    moved = cv2.warpAffine(
        image,
        np.column_stack([matrix[:, :2], offset]),
        image.shape[1::-1],
        flags=cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR,
        borderValue=(fill,) * 4,
    )
    return moved.reshape(image.shape)


def move_shapes(shapes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, lambda points: points @ matrix[:, :2].T + matrix[:, 2])


def inscribed_ellipse(box: np.ndarray) -> shapely.Geometry:
    turn = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return shapely.Polygon((box[:2] + box[2:] + circle * (box[2:] - box[:2])) / 2)


def shape_of_rings(rings: list[np.ndarray]) -> shapely.Geometry:
    """The area inside COCO polygons; a ring that crosses itself is mended."""
    polygons = [shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in rings if len(ring) >= 6]
    return shapely.union_all(shapely.make_valid(polygons))


def shape_of_mask(mask: np.ndarray) -> shapely.Geometry:
    """The area of a bitmap's true pixels."""
    rows, edges = np.nonzero(np.diff(mask.astype(bool), axis=1, prepend=False, append=False))
    return shapely.union_all(shapely.box(edges[::2], rows[::2], edges[1::2], rows[::2] + 1))


def rings_of_shape(shape: shapely.Geometry) -> list[np.ndarray]:
    """COCO polygons for the parts of `shape` that have an area."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [np.ravel(part.exterior.coords[:-1]) for part in parts if part.area > 0]
