"""Where a spacecraft is seen from."""

import itertools
from dataclasses import dataclass

import numpy as np

from mmorbit.synthetic.spacecraft.craft import dot, unit
from mmorbit.synthetic.spacecraft.settings import Settings

# Towards a cube's 6 faces and 8 corners.
VIEWPOINTS = unit(np.array([*np.eye(3), *-np.eye(3), *itertools.product((1, -1), repeat=3)]))


@dataclass(frozen=True)
class Camera:
    """A pinhole `distance` from the origin. The rows of `axes` point right, down and ahead.

    The origin appears at the pixel `centre`, where a unit of length covers `scale` pixels.
    """

    axes: np.ndarray
    distance: float
    scale: float
    centre: np.ndarray
    size: int

    def project(self, points: np.ndarray) -> np.ndarray:
        seen = np.einsum('ij,...j->...i', self.axes, points)
        return self.centre + self.scale * seen[..., :2] / (1 + seen[..., 2:] / self.distance)

    def depths(self, points: np.ndarray) -> np.ndarray:
        """Along the camera's axis."""
        return self.distance + points @ self.axes[2]

    def rays(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Starts and directions. They start just short of the craft, to keep float32 precise."""
        right, down, ahead = self.axes.astype(np.float32)
        across = ((pixels - self.centre) / self.scale).astype(np.float32)
        passing = across[:, :1] * right + across[:, 1:] * down
        directions = unit(passing / np.float32(self.distance) + ahead)
        short = min(2, self.distance)
        return passing - short * directions / dot(directions, ahead)[:, None], directions


def axes_towards(ahead: np.ndarray, up: np.ndarray) -> np.ndarray:
    right = unit(np.cross(ahead, up))
    return np.array([right, np.cross(ahead, right), ahead])


def place_camera(
    points: np.ndarray, viewpoint: np.ndarray, settings: Settings, rng: np.random.Generator
) -> Camera:
    """Look from `viewpoint` with a random roll, distance, zoom and offset."""
    axes = axes_towards(-viewpoint, rng.normal(size=3))
    distance, size = rng.uniform(*settings.distance), settings.size
    seen = Camera(axes, distance, 1, np.zeros(2), size).project(points)
    low, high = seen.min(axis=0), seen.max(axis=0)
    scale = size * np.exp(rng.uniform(*np.log(settings.fill))) / (high - low).max()
    spare = size - scale * (high - low)
    return Camera(axes, distance, scale, rng.random(2) * spare - scale * low, size)
