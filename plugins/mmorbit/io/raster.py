"""Image files of any depth as (height, width, band) arrays, with their values as stored."""

import functools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands
from mmorbit.io.gdal import DRIVERS, offline, open_with_gdal
from mmorbit.storage import fingerprint
from mmorbit.structures import Window

PICTURE_SUFFIXES = ('.jpg', '.jpeg', '.png', '.bmp', '.webp')
IMAGE_SUFFIXES = frozenset((*PICTURE_SUFFIXES, *DRIVERS))
LONGEST_SIDE = 200_000
MAX_PICTURE_PIXELS = 170_000_000  # they are decoded whole; Pillow's own limit is just above
PATCH, PATCHES = 64, 24  # a large scene is sampled as a grid of patches


class Raster:
    width: int
    height: int
    bands = Bands()
    exif_orientation = 1

    def read(self, window: Window | None = None) -> np.ndarray:
        raise NotImplementedError

    def sample(self) -> np.ndarray:
        """All the pixels or, from a large scene, a mosaic of patches spread over it."""
        if self.width * self.height <= (PATCH * PATCHES) ** 2:
            return self.read()
        columns, rows = (_patches(side) for side in (self.width, self.height))
        strips = [[self.read((x1, y1, x2, y2)) for x1, x2 in columns] for y1, y2 in rows]
        return np.vstack([np.hstack(strip) for strip in strips])

    def footprint(self) -> np.ndarray | None:
        """The corners' longitudes and latitudes, if the file has a geotransform."""
        return None


@contextmanager
def open_raster(path: Path, upright: bool = True, palette_ids: bool = False) -> Iterator[Raster]:
    """`upright` applies any EXIF rotation; `palette_ids` leaves a palette's indices as they are."""
    try:
        if not path.is_file():  # reading a pipe would never end
            raise OSError('it is no file')
        if path.suffix.lower() in PICTURE_SUFFIXES and not _is_16_bit_png(path):
            yield _picture(path, fingerprint(path), upright, palette_ids)
        else:
            with open_with_gdal(path) as dataset:
                yield _GdalRaster(path, dataset, palette_ids)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(path) from error
    except (OSError, SyntaxError) as error:  # rasterio's read errors are OSErrors too
        if not path.exists():
            raise MMOrbitError(f'No image at {path}. Check the path.') from error
        cause = error.__cause__ or error
        raise MMOrbitError(f'Cannot read {path} ({cause}). Replace or remove the file.') from error


def read_ids(path: Path) -> np.ndarray:
    """A mask's whole numbers as (height, width); a colour counts as 0xRRGGBB."""
    with open_raster(path, palette_ids=True) as raster:
        if raster.width * raster.height > MAX_PICTURE_PIXELS:
            raise _too_many_pixels(path)
        pixels = np.nan_to_num(raster.read()).astype(np.int32)
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0]
    return pixels @ 256 ** np.arange(pixels.shape[2], dtype=np.int32)


class Picture(Raster):
    def __init__(self, pixels: np.ndarray, exif_orientation: int = 1) -> None:
        self.pixels, self.exif_orientation = pixels, exif_orientation
        self.height, self.width = pixels.shape[:2]

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, self.width, self.height)
        return self.pixels[y1:y2, x1:x2]


@functools.lru_cache(maxsize=2)  # windows of one picture tend to be read in a row
def _picture(path: Path, state: object, upright: bool, palette_ids: bool) -> Picture:
    warnings.simplefilter('ignore', Image.DecompressionBombWarning)
    with Image.open(path) as picture:
        if picture.width * picture.height > MAX_PICTURE_PIXELS:
            raise _too_many_pixels(path)
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        if upright:
            ImageOps.exif_transpose(picture, in_place=True)
        mode = 'L' if picture.mode in ('1', 'L', 'LA') else 'RGB'
        as_stored = picture.mode == mode or (palette_ids and picture.mode == 'P')
        pixels = np.asarray(picture if as_stored else picture.convert(mode))
    return Picture(np.atleast_3d(pixels)[..., ::-1], orientation)


class _GdalRaster(Raster):
    def __init__(self, path: Path, dataset: Any, palette_ids: bool) -> None:
        if max(dataset.shape) > LONGEST_SIDE:
            raise MMOrbitError(
                f'{path} is {dataset.width} x {dataset.height} pixels; the limit is '
                f'{LONGEST_SIDE:,} a side. Cut it into parts.'
            )
        self.dataset, self.width, self.height = dataset, dataset.width, dataset.height
        roles = [role.name for role in dataset.colorinterp]
        self.indexes = [index for index in dataset.indexes if roles[index - 1] != 'alpha']
        self.palette = None
        if roles[0] == 'palette' and not palette_ids:
            self.palette = np.array(list(dataset.colormap(1).values()), np.uint8)[:, 2::-1]
        names = [
            dataset.descriptions[index - 1] or dataset.tags(index).get('NITF_ISUBCAT', '')
            for index in self.indexes
        ]
        if roles[:3] == ['red', 'green', 'blue'] and not any(names):
            self.indexes, names = [3, 2, 1], []
        self.bands = Bands.of(dataset, self.indexes, names)

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, self.width, self.height)
        # A VRT opens its sources in the thread that first reads them.
        with offline() if self.dataset.driver == 'VRT' else nullcontext():
            pixels = self.dataset.read(self.indexes, window=((y1, y2), (x1, x2)))
        return pixels.transpose(1, 2, 0) if self.palette is None else self.palette[pixels[0]]

    def footprint(self) -> np.ndarray | None:
        from rasterio.warp import transform

        crs = self.dataset.crs
        if not crs or not (crs.is_geographic or crs.is_projected):
            return None
        rows, columns = [0, 0, self.height, self.height], [0, self.width, self.width, 0]
        corners = self.dataset.xy(rows, columns, offset='ul')
        longitudes, latitudes = transform(crs, 'EPSG:4326', *corners)
        return np.column_stack([np.unwrap(longitudes, period=360), latitudes])


def _patches(side: int) -> list[tuple[int, int]]:
    if side <= PATCH * PATCHES:
        return [(0, side)]
    return [(start, start + PATCH) for start in np.linspace(0, side - PATCH, PATCHES, dtype=int)]


def _is_16_bit_png(path: Path) -> bool:
    """Pillow would cut these to 8 bits if they have several bands."""
    with path.open('rb') as file:
        header = file.read(25)
    return header.startswith(b'\x89PNG') and header[24:] == b'\x10'


def _too_many_pixels(path: Path) -> MMOrbitError:
    return MMOrbitError(
        f'{path} has more than {MAX_PICTURE_PIXELS:,} pixels, the limit for a file that is '
        'read whole. Save an image as a tiled TIFF, or cut it into parts.'
    )
