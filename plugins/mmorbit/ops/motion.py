"""Motions of an image and of the shapes drawn on it.

Shapes use continuous coordinates: (0, 0) is the outer corner of the first pixel.
"""

import cv2
import numpy as np
import shapely


def motion_matrix(
    size: tuple[int, int], degrees: float, shift: np.ndarray, mirror: bool
) -> np.ndarray:
    """The 2x3 matrix that mirrors left to right, turns about the centre, then shifts."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cos, sin], [-sin, cos]]) * [-1 if mirror else 1, 1]
    centre = np.array(size) / 2
    return np.column_stack([linear, centre + shift - linear @ centre])


def move_image(
    image: np.ndarray,
    matrix: np.ndarray,
    fill: int = 0,
    nearest: bool = False,
    size: tuple[int, int] | None = None,
) -> np.ndarray:
    # OpenCV counts from pixel centres.
    offset = matrix[:, 2] + matrix[:, :2] @ (0.5, 0.5) - 0.5
    moved = cv2.warpAffine(
        image,
        np.column_stack([matrix[:, :2], offset]),
        size or image.shape[1::-1],
        flags=cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR,
        borderValue=(fill,) * 4,
    )
    return moved.reshape(moved.shape[:2] + image.shape[2:])


def move_shapes(shapes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, lambda points: points @ matrix[:, :2].T + matrix[:, 2])


def zoom(limits: tuple[float, float]) -> float:
    """Drawn evenly in its logarithm."""
    return float(np.exp(np.random.uniform(*np.log(limits))))


def random_turn(scale: float, any_angle_prob: float) -> np.ndarray:
    """A matrix that scales, may mirror, and turns about the origin, mostly by right angles."""
    degrees = 90.0 * np.random.randint(4)
    degrees += 90 * np.random.random() * (np.random.random() < any_angle_prob)
    return motion_matrix((0, 0), degrees, np.zeros(2), np.random.random() < 0.5) * scale


def random_tilt(max_degrees: float, left_to_right: bool) -> np.ndarray:
    """A matrix that turns a little, and may mirror left to right, or else top to bottom."""
    degrees, mirror = np.random.uniform(-max_degrees, max_degrees), np.random.random() < 0.5
    return motion_matrix(
        (0, 0), degrees + 180 * (mirror and not left_to_right), np.zeros(2), mirror
    )
