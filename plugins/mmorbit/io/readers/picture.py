"""Everyday pictures, which Pillow decodes whole."""

import functools
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mmorbit.errors import MMOrbitError
from mmorbit.io.gdal import open_with_gdal
from mmorbit.io.georeference import Georeference, georeference_of, grid_over, swath_through
from mmorbit.io.product import MAX_PICTURE_PIXELS, ArrayProduct
from mmorbit.io.sidecars import sidecars_of
from mmorbit.storage import fingerprint

DRIVERS = {'.jpg': 'JPEG', '.jpeg': 'JPEG', '.png': 'PNG', '.bmp': 'BMP', '.webp': 'WEBP'}
# For each orientation, the matrix from a step as displayed to a step as stored.
EXIF_TURNS = {
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}


class Picture(ArrayProduct):
    file: Path

    def __init__(self, path: Path, upright: bool, palette_ids: bool) -> None:
        pixels, self.exif_orientation = _decoded(path, fingerprint(path), upright, palette_ids)
        super().__init__(pixels)
        self.file, self.turned_by = path, self.exif_orientation if upright else 1

    def locate(self) -> Georeference | None:
        """Its sidecars speak of the pixels as they are stored, before any EXIF rotation."""
        if not sidecars_of(self.file):
            return None
        from rasterio import Affine

        with open_with_gdal(self.file, DRIVERS[self.file.suffix.lower()]) as dataset:
            place = georeference_of(dataset, self.file)
        if not place or self.turned_by not in EXIF_TURNS:
            return place
        size, (a, b, d, e) = (self.width, self.height), EXIF_TURNS[self.turned_by]
        turn = Affine(a, b, place.size[0] * (a + b < 0), d, e, place.size[1] * (d + e < 0))
        pixels = grid_over(size)
        return swath_through(pixels, place.to_world(np.transpose(turn @ tuple(pixels.T))), size)


def is_picture(path: Path) -> bool:
    """But for a PNG of 16 bits, which Pillow would cut to 8 if it has several bands."""
    if path.suffix.lower() not in DRIVERS:
        return False
    with path.open('rb') as file:
        header = file.read(25)
    return not (header.startswith(b'\x89PNG') and header[24:] == b'\x10')


def too_many_pixels(path: Path) -> MMOrbitError:
    return MMOrbitError(
        f'{path} has more than {MAX_PICTURE_PIXELS:,} pixels, the limit for a file that is '
        'read whole. Save an image as a tiled TIFF, or cut it into parts.'
    )


@functools.lru_cache(maxsize=2)  # windows of one picture tend to be read in a row
def _decoded(path: Path, state: object, upright: bool, palette_ids: bool) -> tuple[np.ndarray, int]:
    warnings.simplefilter('ignore', Image.DecompressionBombWarning)
    try:
        picture = Image.open(path)
    except Image.DecompressionBombError as error:
        raise too_many_pixels(path) from error
    with picture:
        if picture.width * picture.height > MAX_PICTURE_PIXELS:
            raise too_many_pixels(path)
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        if upright:
            ImageOps.exif_transpose(picture, in_place=True)
        mode = 'L' if picture.mode in ('1', 'L', 'LA') else 'RGB'
        as_stored = picture.mode == mode or (palette_ids and picture.mode == 'P')
        pixels = np.asarray(picture if as_stored else picture.convert(mode))
    return np.atleast_3d(pixels)[..., ::-1], orientation
