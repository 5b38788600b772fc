"""One acquisition, however it is stored."""

from functools import cached_property
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands
from mmorbit.io.georeference import Georeference
from mmorbit.io.sidecars import world_transform
from mmorbit.structures import Window

MAX_PICTURE_PIXELS = 170_000_000  # of what is decoded whole; Pillow's own limit is just above
PATCH, PATCHES = 64, 24  # a large scene is sampled as a grid of patches


class Product:
    """Pixels come as (height, width, band) arrays, with their values as stored."""

    width: int
    height: int
    file: Path | None = None  # that holds the pixels; a zip's is unpacked while the product is open
    bands = Bands()
    exif_orientation = 1
    acquired: str | None = None  # in ISO 8601, UTC
    notes: tuple[str, ...] = ()  # for its user: each is a sentence, but for its subject

    def read(self, window: Window | None = None) -> np.ndarray:
        """Any thread may call it."""
        raise NotImplementedError

    def sample(self) -> np.ndarray:
        """All the pixels or, from a large scene, a mosaic of patches spread over it."""
        if self.width * self.height <= (PATCH * PATCHES) ** 2:
            return self.read()
        columns, rows = (_patches(side) for side in (self.width, self.height))
        strips = [[self.read((x1, y1, x2, y2)) for x1, x2 in columns] for y1, y2 in rows]
        return np.vstack([np.hstack(strip) for strip in strips])

    @cached_property
    def georeference(self) -> Georeference | None:
        """Worked out at its first use, which must be while the product is open."""
        try:
            place = self.locate()
        except MMOrbitError:
            raise
        except Exception as error:  # GDAL, PROJ and numpy each fail on odd numbers in their own way
            raise MMOrbitError(
                f'Cannot put {self.file} on the map ({error}). Correct or remove its georeference.'
            ) from error
        if not place and self.file and world_transform(self.file):
            self.notes += ('has a world file but no CRS, so no coordinates. Put a .prj beside it.',)
        return place

    def locate(self) -> Georeference | None:
        return None

    def note_unread(self, parts: list[str]) -> None:
        """`parts` are GDAL's names for the file's other images."""
        if parts:
            self.notes += (
                f'holds {len(parts)} more image(s), which were not read: {", ".join(parts[:5])}'
                f'{", ..." if parts[5:] else ""}. Copy each to a file with gdal_translate.',
            )

    @cached_property
    def spacing(self) -> tuple[float, float] | None:
        """Metres on the ground from a column to the next and from a row to the next, mid-scene."""
        if not (place := self.georeference):
            return None
        across, down = np.hypot(*place.metres(place.centre)[0]).tolist()
        return across, down


class ArrayProduct(Product):
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = np.atleast_3d(pixels)
        self.height, self.width = pixels.shape[:2]

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, self.width, self.height)
        return self.pixels[y1:y2, x1:x2]


def _patches(side: int) -> list[tuple[int, int]]:
    if side <= PATCH * PATCHES:
        return [(0, side)]
    return [(start, start + PATCH) for start in np.linspace(0, side - PATCH, PATCHES, dtype=int)]
