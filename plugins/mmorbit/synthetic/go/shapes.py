"""Conducting plates, dihedrals and cylinders, and their physical-optics returns.

`returns(k)` takes wave vectors (..., 3) and gives complex values whose squared magnitude is the
radar cross-section in square metres. `axes` holds a shape's own x, y and z as rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

ROOT_PI = np.sqrt(np.pi)


class Surface(NamedTuple):
    points: np.ndarray
    normals: np.ndarray


class Shape(Protocol):
    def returns(self, k: np.ndarray) -> np.ndarray: ...

    def surface(self, rng: np.random.Generator, density: float) -> Surface:
        """Random points on the shape, `density` to the square metre."""

    def convex_parts(self) -> list[np.ndarray]:
        """Point sets whose convex hulls together make up the shape."""


def _sinc(x: np.ndarray) -> np.ndarray:
    return np.sinc(np.asarray(x / np.pi, np.float32))


def _struve(x: np.ndarray) -> np.ndarray:
    """H1 to within 0.005 (Aarts and Janssen, 2003); scipy's exact one would dominate the run."""
    ripple = (16 / np.pi - 5) * _sinc(x) + (6 - 18 / np.pi) * _sinc(x / 2) ** 2
    return 2 / np.pi - special.j0(x) + ripple


def _delay(k: np.ndarray, position: np.ndarray) -> np.ndarray:
    phase = np.asarray(2 * (k @ position), np.float32)  # whose sines are ten times as quick
    return np.cos(phase) + 1j * np.sin(phase)


def _join(*surfaces: Surface) -> Surface:
    return Surface(*(np.concatenate(field) for field in zip(*surfaces, strict=True)))


@dataclass(frozen=True)
class Plate:
    """`width` along its x, `height` along its y, and facing along its z."""

    centre: np.ndarray
    axes: np.ndarray
    width: float
    height: float

    def returns(self, k: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(k @ self.axes.T, -1, 0)
        pattern = _sinc(x * self.width) * _sinc(y * self.height)
        return 1j * abs(z) * self.width * self.height / ROOT_PI * pattern * _delay(k, self.centre)

    def surface(self, rng: np.random.Generator, density: float) -> Surface:
        count = int(self.width * self.height * density)
        places = rng.uniform(-0.5, 0.5, (count, 2)) * (self.width, self.height)
        normals = np.tile(self.axes[2], (count, 1))
        return Surface(self.centre + places @ self.axes[:2], normals)

    def convex_parts(self) -> list[np.ndarray]:
        corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * (self.width, self.height) / 2
        return [self.centre + corners @ self.axes[:2]]


@dataclass(frozen=True)
class Dihedral:
    """Two faces `width` wide along its x and y, meeting in a fold `length` long along its z.

    The returns hold for a radar that looks into the opening.
    """

    centre: np.ndarray  # of the fold
    axes: np.ndarray
    width: float
    length: float

    @property
    def faces(self) -> list[Plate]:
        x, y, fold = self.axes
        return [
            Plate(
                self.centre + along * self.width / 2,
                np.array([along, fold, normal]),
                self.width,
                self.length,
            )
            for along, normal in ((x, y), (y, x))
        ]

    def returns(self, k: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(k @ self.axes.T, -1, 0)
        # Rays that bounce twice leave through twice the narrower face's projected width,
        # and all travel as far as a ray to the fold.
        opening = 2 * self.width * self.length * np.minimum(x, y).clip(min=0)
        double_bounce = -1j * opening / ROOT_PI * _sinc(z * self.length) * _delay(k, self.centre)
        return double_bounce + sum(face.returns(k) for face in self.faces)

    def surface(self, rng: np.random.Generator, density: float) -> Surface:
        return _join(*(face.surface(rng, density) for face in self.faces))

    def convex_parts(self) -> list[np.ndarray]:
        return [part for face in self.faces for part in face.convex_parts()]


@dataclass(frozen=True)
class Cylinder:
    """Closed at both ends, with its axis along its z."""

    centre: np.ndarray
    axes: np.ndarray
    radius: float
    length: float

    def returns(self, k: np.ndarray) -> np.ndarray:
        x, y, axial = np.moveaxis(k @ self.axes.T, -1, 0)
        phase = np.maximum(2 * self.radius * np.hypot(x, y), 1e-9)
        bessel = special.j1(phase)
        # The integral of cos(t) exp(j phase cos(t)) over the lit half of the side.
        half_turn = 2 - np.pi * _struve(phase) + 1j * np.pi * bessel
        side = phase / 2 * self.length * _sinc(axial * self.length) * half_turn
        disc = np.pi * self.radius**2 * 2 * bessel / phase
        lit_end = abs(axial) * disc * np.exp(1j * abs(axial) * self.length)
        return 1j / ROOT_PI * (side + lit_end) * _delay(k, self.centre)

    def surface(self, rng: np.random.Generator, density: float) -> Surface:
        def patch(area: float, end: int) -> Surface:
            count = int(area * density)
            outward = self._outward(rng.uniform(0, 2 * np.pi, count))
            radii = self.radius * (np.sqrt(rng.random((count, 1))) if end else 1)
            heights = end / 2 if end else rng.uniform(-0.5, 0.5, (count, 1))
            points = self.centre + radii * outward + heights * self.length * self.axes[2]
            normals = np.tile(end * self.axes[2], (count, 1)) if end else outward
            return Surface(points, normals)

        disc = np.pi * self.radius**2
        side = 2 * np.pi * self.radius * self.length
        return _join(patch(side, end=0), patch(disc, end=1), patch(disc, end=-1))

    def convex_parts(self) -> list[np.ndarray]:
        rim = self.centre + self.radius * self._outward(np.linspace(0, 2 * np.pi, 32, False))
        return [np.concatenate([rim + end * self.length / 2 * self.axes[2] for end in (-1, 1)])]

    def _outward(self, turn: np.ndarray) -> np.ndarray:
        return np.column_stack([np.cos(turn), np.sin(turn)]) @ self.axes[:2]
