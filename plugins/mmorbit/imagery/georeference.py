"""From map coordinates to an image's pixels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.imagery.raster import open_with_gdal

Locator = Callable[[np.ndarray], np.ndarray]


@contextmanager
def pixel_locator(path: Path, crs: str) -> Iterator[tuple[Locator, tuple[int, int]]]:
    """Yield a function from (x, y) rows in `crs` to pixels, and the image's width and height."""
    from rasterio.transform import AffineTransformer, GCPTransformer
    from rasterio.warp import transform

    with open_with_gdal(path) as dataset:
        points, image_crs = dataset.gcps
        if dataset.crs:
            image_crs, transformer = dataset.crs, AffineTransformer(dataset.transform)
        elif points and image_crs:
            # GDAL's default polynomial misses Sentinel-1's own control points by many pixels.
            transformer = GCPTransformer(points, tps=True)
        else:
            raise MMOrbitError(f'{path} is not georeferenced, so GeoJSON cannot be placed on it.')
        size = (dataset.width, dataset.height)

    def locate(coordinates: np.ndarray) -> np.ndarray:
        east, north = transform(crs, image_crs, coordinates[:, 0], coordinates[:, 1])
        rows, columns = transformer.rowcol(east, north, op=np.positive)
        return np.column_stack([columns, rows])

    with transformer:
        yield locate, size
