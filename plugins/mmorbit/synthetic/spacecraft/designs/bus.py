"""A spacecraft's body: about 1 across, and long in z."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from mmorbit.synthetic.spacecraft.craft import Material, Piece, unit
from mmorbit.synthetic.spacecraft.designs import finishes, solids


@dataclass(frozen=True)
class Bus:
    """`walls` are the planes of the main module, as a normal and an offset.

    `length` is that module's, and `top` is where the last one ends.
    """

    pieces: list[Piece]
    walls: np.ndarray
    length: float
    top: float

    def mount(self, direction: np.ndarray, height: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Where a ray from the axis leaves the main module, and the wall's normal there."""
        start, direction = np.array([0, 0, height]), unit(direction)
        normals, gaps = self.walls[:, :3], -self.walls @ (*start, 1)
        distances = gaps / np.maximum(normals @ direction, 1e-9)
        return start + distances.min() * direction, normals[distances.argmin()]


def design_bus(
    rng: np.random.Generator, hull: Callable[[np.random.Generator], Material] = finishes.hull
) -> Bus:
    length, finish = rng.uniform(0.7, 2.2), hull(rng)
    shape = rng.choice(['box', 'prism', 'drum', 'capsule'], p=[0.42, 0.2, 0.28, 0.1])
    if shape == 'box':
        size = (rng.uniform(0.7, 1.2), rng.uniform(0.7, 1.2), length)
        pieces = solids.box(size, finish)
        if rng.random() < 0.5:
            pieces[2:4] = solids.box(size, hull(rng))[2:4]
    else:
        radius, top = rng.uniform(0.45, 0.65), rng.uniform(0.3, 0.6) if shape == 'capsule' else 1
        profile = np.array([(0, -1), (1, -1), (1, 0.2), (top, 1), (0, 1)]) * (radius, length / 2)
        sides = int(rng.choice([6, 8])) if shape == 'prism' else solids.ROUND
        pieces = [solids.lathe(profile, finish, sides)]

    walls, top = _walls(pieces), length / 2
    for _ in range(rng.choice(4, p=[0.45, 0.3, 0.15, 0.1])):  # further modules, end to end
        extent, width, finish = rng.uniform(0.3, 1.3), rng.uniform(0.5, 1.1), hull(rng)
        if rng.random() < 0.3:
            module = solids.box((width, width, extent), finish)
        else:
            waist, nose = rng.uniform(0.4, 1, 2)
            profile = [(0, -1), (waist, -1), (1, -0.7), (1, 0.6), (nose, 1), (0, 1)]
            module = [solids.lathe(np.array(profile) * (width, extent) / 2, finish)]
        pieces += solids.placed(module, solids.frame((0, 0, top + extent / 2)))
        top += extent
    return Bus(pieces, walls, length, top)


def cubesat(sides: Material, rng: np.random.Generator) -> Bus:
    """A box of one to six units, with a rail along each edge."""
    width, length = float(rng.choice([1, 1, 1, 2])), float(rng.choice([1, 1.5, 2, 3, 3]))
    pieces = solids.box((width, 1, length), sides)
    pieces[4:] = solids.box((width, 1, length), finishes.any_hull(rng))[4:]
    walls, rail = _walls(pieces), solids.box((0.08, 0.08, length + 0.1), finishes.paint(rng))
    for corner in (solids.SQUARE - 0.5) * (width - 0.04, 0.96):
        pieces += solids.placed(rail, solids.frame((*corner, 0)))
    return Bus(pieces, walls, length, length / 2)


def _walls(pieces: list[Piece]) -> np.ndarray:
    return ConvexHull(np.concatenate([piece.corners for piece in pieces]).reshape(-1, 3)).equations
