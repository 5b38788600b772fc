"""Any raster that GDAL reads a window at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io import gdal
from mmorbit.io.bands import Bands
from mmorbit.io.georeference import Georeference, georeference_of
from mmorbit.io.naming import units_in
from mmorbit.io.product import Product
from mmorbit.io.strips import DecodedStrips
from mmorbit.structures import Window

MAX_SIDE = 200_000
MAX_CACHED_BYTES = gdal.CACHE_BYTES // 2  # of a striped image that is left to GDAL's cache


@contextmanager
def open_raster(
    path: Path, palette_ids: bool = False, driver: str | None = None
) -> Iterator[Raster]:
    with (
        gdal.open_with_gdal(path, driver) as dataset,
        closing(Raster(path, dataset, palette_ids)) as raster,
    ):
        yield raster


class Raster(Product):
    file: Path

    def __init__(self, path: Path, dataset: Any, palette_ids: bool = False) -> None:
        if max(dataset.shape) > MAX_SIDE:
            raise MMOrbitError(
                f'{path} is {dataset.width} x {dataset.height} pixels; the limit is '
                f'{MAX_SIDE:,} a side. Cut it into parts.'
            )
        self.file, self.dataset, self.lock = path, dataset, Lock()
        self.width, self.height = dataset.width, dataset.height
        self.was_read, self.direct = False, None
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
        if (units := units_in(path.stem)) and dataset.dtypes == ('float32',):
            self.bands = replace(self.bands, units=(self.bands.units[0] or units,))
        depth = np.dtype(dataset.dtypes[0].replace('_int16', '64')).itemsize
        self.is_large = dataset.count * self.width * self.height * depth > MAX_CACHED_BYTES
        if self.is_large and dataset.driver == 'GTiff' and _is_striped(dataset, self.width):
            self.direct = None if dataset.compression else _opened_directly(path)

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window = window or (0, 0, self.width, self.height)
        with self.lock:  # training opens a file for one window, and has no use for a decoded copy
            strips = self._strips if self.was_read and x1 < x2 and y1 < y2 else None
            self.was_read = True
        pixels = strips.read(window) if strips else self._decode(None, window)
        return pixels.transpose(1, 2, 0) if self.palette is None else self.palette[pixels[0]]

    def locate(self) -> Georeference | None:
        with self.lock:
            return georeference_of(self.dataset, self.file)

    def close(self) -> None:
        if strips := vars(self).get('_strips'):
            strips.close()
        if self.direct:
            self.direct.close()

    def _decode(self, positions: list[int] | None, window: Window) -> np.ndarray:
        x1, y1, x2, y2 = window
        indexes = [self.indexes[one] for one in positions] if positions else self.indexes
        # GDAL's handles cannot be shared. A VRT opens its sources in the thread that reads them.
        with self.lock, gdal.offline() if self.dataset.driver == 'VRT' else nullcontext():
            return (self.direct or self.dataset).read(indexes, window=((y1, y2), (x1, x2)))

    @cached_property
    def _strips(self) -> DecodedStrips | None:
        if not self.is_large or self.direct or self.dataset.driver == 'ENVI':
            return None
        if self.dataset.driver != 'VRT':
            return self._strips_like(self.dataset)
        sources = gdal.local_sources(self.file)[1:2]
        if not sources or sources[0].suffix.lower() not in gdal.DRIVERS:
            return None
        with gdal.open_with_gdal(sources[0]) as source:
            return self._strips_like(source)

    def _strips_like(self, stored: Any) -> DecodedStrips | None:
        if not _is_striped(stored, self.width):
            return None
        shape = (len(self.indexes), self.height, self.width)
        apart = stored.tags(ns='IMAGE_STRUCTURE').get('INTERLEAVE') == 'BAND'
        return DecodedStrips(self._decode, shape, stored.block_shapes[0][0], apart)


def _is_striped(dataset: Any, width: int) -> bool:
    return dataset.block_shapes[0][1] >= width


def _opened_directly(path: Path) -> Any:
    """GDAL then reads just a window's bytes of an uncompressed TIFF, even those past its end."""
    import rasterio
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        if np.add(page.dataoffsets, page.databytecounts).max() > path.stat().st_size:
            raise OSError('it is cut short')
    with rasterio.Env(GTIFF_DIRECT_IO=True):
        return rasterio.open(path.absolute(), driver='GTiff')
