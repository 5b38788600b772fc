"""Any raster that GDAL reads a window at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands
from mmorbit.io.gdal import offline, open_with_gdal
from mmorbit.io.georeference import Georeference, georeference_of
from mmorbit.io.product import Product
from mmorbit.structures import Window

MAX_SIDE = 200_000
GDAL_CACHE_BYTES = 200_000_000  # its default is a share of all memory, which a scene would fill


@contextmanager
def open_raster(path: Path, palette_ids: bool = False) -> Iterator[Product]:
    import rasterio  # slow to load, and a JPEG does without

    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES), open_with_gdal(path) as dataset:
        yield Raster(path, dataset, palette_ids)


class Raster(Product):
    def __init__(self, path: Path, dataset: Any, palette_ids: bool = False) -> None:
        if max(dataset.shape) > MAX_SIDE:
            raise MMOrbitError(
                f'{path} is {dataset.width} x {dataset.height} pixels; the limit is '
                f'{MAX_SIDE:,} a side. Cut it into parts.'
            )
        self.file, self.dataset, self.lock = path, dataset, Lock()
        self.width, self.height = dataset.width, dataset.height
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
        # GDAL's handles cannot be shared. A VRT opens its sources in the thread that reads them.
        with self.lock, offline() if self.dataset.driver == 'VRT' else nullcontext():
            pixels = self.dataset.read(self.indexes, window=((y1, y2), (x1, x2)))
        return pixels.transpose(1, 2, 0) if self.palette is None else self.palette[pixels[0]]

    @cached_property
    def georeference(self) -> Georeference | None:
        with self.lock:
            return georeference_of(self.dataset)
