"""Everyday pictures, which Pillow decodes whole."""

import functools
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mmorbit.errors import MMOrbitError
from mmorbit.io.product import MAX_PICTURE_PIXELS, ArrayProduct
from mmorbit.storage import fingerprint

SUFFIXES = ('.jpg', '.jpeg', '.png', '.bmp', '.webp')


class Picture(ArrayProduct):
    def __init__(self, path: Path, upright: bool, palette_ids: bool) -> None:
        pixels, self.exif_orientation = _decoded(path, fingerprint(path), upright, palette_ids)
        super().__init__(pixels)
        self.file = path


def is_picture(path: Path) -> bool:
    """But for a PNG of 16 bits, which Pillow would cut to 8 if it has several bands."""
    if path.suffix.lower() not in SUFFIXES:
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
