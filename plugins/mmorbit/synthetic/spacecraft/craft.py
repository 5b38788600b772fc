"""A spacecraft as triangles, each with a material and a part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

UNLABELLED = 0  # the part number of all that is not labelled


@dataclass(frozen=True, eq=False)
class Material:
    """glTF's metal-roughness model. `colour` is linear, and multiplies the sRGB `texture`.

    With a `cutoff`, a point is either opaque or absent. `crinkle` tilts the surface as foil does.
    """

    colour: Sequence[float] | np.ndarray = (1, 1, 1)
    texture: Image.Image | None = None
    metallic: float = 0.0
    roughness: float = 0.6
    opacity: float = 1.0
    cutoff: float | None = None
    crinkle: float = 0.0
    name: str = ''


@dataclass(frozen=True)
class Piece:
    """Triangles of one material: `corners` and `normals` are (F, 3, 3), `uv` is (F, 3, 2).

    `tint` is a linear colour for each triangle, if they have their own. `names` are those of its
    mesh and of the groups that hold it.
    """

    corners: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    material: Material
    tint: np.ndarray | None = None
    names: tuple[str, ...] = ()

    def moved(self, matrix: np.ndarray) -> Piece:
        linear = matrix[:3, :3]
        return replace(
            self,
            corners=self.corners @ linear.T + matrix[:3, 3],
            normals=self.normals @ np.linalg.pinv(linear),
        )


class Craft:
    """Pieces joined, centred and scaled so that the longest side runs from -1 to 1.

    `parts` numbers each triangle's part: `UNLABELLED`, or n for the class `labels[n - 1]`.
    `unit_length` is half that side as it was given.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        corners = np.concatenate([piece.corners for piece in pieces])
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        self.corners = ((2 * corners - low - high) / (high - low).max()).astype(np.float32)
        self.unit_length = float((high - low).max() / 2)
        self.normals = unit(np.concatenate([piece.normals for piece in pieces], dtype=np.float32))
        self.uv = np.concatenate([piece.uv for piece in pieces], dtype=np.float32)
        self.tints = np.concatenate(
            [np.ones((len(p.corners), 3)) if p.tint is None else p.tint for p in pieces],
            dtype=np.float32,
        )
        self.piece_names = [piece.names for piece in pieces]
        self.pieces = np.repeat(np.arange(len(pieces)), [len(piece.corners) for piece in pieces])
        self.materials = list(dict.fromkeys(piece.material for piece in pieces))
        numbers = np.array([self.materials.index(piece.material) for piece in pieces])
        self.material_numbers = numbers[self.pieces]
        self.parts = np.full(len(corners), UNLABELLED)
        self.labels: list[str] = []

    def add_part(self, label: str, triangles: np.ndarray) -> None:
        self.labels.append(label)
        self.parts[triangles] = len(self.labels)


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Each triangle's normal, as long as its area."""
    sides = corners[:, 1:] - corners[:, :1]  # within the call, it takes mypy a minute
    normals = np.cross(sides[:, 0], sides[:, 1])
    return normals / 2


def flat_normals(corners: np.ndarray) -> np.ndarray:
    return unit(area_vectors(corners))[:, None].repeat(3, axis=1)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum('...i,...i->...', first, second)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.maximum(dot(vectors, vectors), 1e-30))[..., None]


def linear_light(srgb: np.ndarray) -> np.ndarray:
    """From display values of 0 to 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
