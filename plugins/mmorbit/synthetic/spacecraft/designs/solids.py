"""Simple shapes, and the frames that place them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mmorbit.synthetic.spacecraft.craft import Material, Piece, flat_normals, unit

ROUND = 24  # sides; a solid with this many is shaded as if it were smooth
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def frame(
    origin: ArrayLike, z: ArrayLike = (0, 0, 1), x: ArrayLike = (1, 1e-3, 2e-3)
) -> np.ndarray:
    """The motion that takes the z axis to `z` at `origin`, and the x axis as near `x` as it can."""
    third = unit(np.asarray(z, float))
    second = unit(np.cross(third, np.asarray(x, float)))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([np.cross(second, third), second, third, np.asarray(origin)])
    return matrix


def placed(pieces: Sequence[Piece], matrix: np.ndarray) -> list[Piece]:
    return [piece.moved(matrix) for piece in pieces]


def sheet(outline: ArrayLike, material: Material, z: float = 0) -> Piece:
    """A convex polygon in a plane of constant z; the texture fills its bounding box."""
    points = np.asarray(outline, float)
    fan = points[[(0, number, number + 1) for number in range(1, len(points) - 1)]]
    corners = np.insert(fan, 2, z, axis=2)
    uv = (fan - points.min(axis=0)) / np.ptp(points, axis=0)
    return Piece(corners, flat_normals(corners), uv, material)


def polygon(sides: int, radius: float) -> np.ndarray:
    turns = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    return radius * np.column_stack([np.cos(turns), np.sin(turns)])


def box(size: ArrayLike, material: Material) -> list[Piece]:
    """Centred on the origin."""
    side, axes = sheet(SQUARE - 0.5, material, z=0.5), np.eye(3)
    stretch = np.diag([*np.asarray(size), 1])
    return [
        side.moved(stretch @ frame((0, 0, 0), sign * axes[axis], axes[axis - 1]))
        for axis in range(3)
        for sign in (1, -1)
    ]


def lathe(profile: ArrayLike, material: Material, sides: int = ROUND) -> Piece:
    """A line of (radius, z) points, turned about the z axis."""
    line = np.asarray(profile, float)
    quads = np.stack(np.meshgrid(range(len(line) - 1), range(sides)), axis=-1).reshape(-1, 1, 2)
    point, side = (quads + SQUARE[[0, 1, 2, 0, 2, 3]]).reshape(-1, 3, 2).transpose(2, 0, 1)
    spokes = polygon(sides, 1)[side % sides]
    corners = np.dstack([spokes * line[point, :1], line[point, 1]])
    steps = np.diff(line, axis=0)
    slope = steps[point.min(axis=1)][:, None].repeat(3, axis=1)
    smooth = unit(np.dstack([spokes * slope[..., 1:], -slope[..., 0]]))
    lengths = np.append(0, np.hypot(*steps.T).cumsum())
    uv = np.dstack([2 * side / sides, lengths[point] / lengths[-1]])
    return Piece(corners, smooth if sides >= ROUND else flat_normals(corners), uv, material)


def drum(radius: float, length: float, material: Material, sides: int = ROUND) -> Piece:
    return lathe([(0, 0), (radius, 0), (radius, length), (0, length)], material, sides)


def ball(radius: float, material: Material) -> Piece:
    turns = np.linspace(0, np.pi, 13)
    return lathe(radius * np.column_stack([np.sin(turns), -np.cos(turns)]), material)


def rod(start: ArrayLike, end: ArrayLike, radius: float, material: Material) -> Piece:
    span = np.asarray(end) - np.asarray(start)
    return drum(radius, float(np.linalg.norm(span)), material, 6).moved(frame(start, span))
