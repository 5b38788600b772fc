"""The area that a raster marks: its pixels that are not 0, nodata or transparent."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageOps

from mmorbit.io.product import Product
from mmorbit.io.readers.picture import Picture
from mmorbit.io.readers.raster import Raster
from mmorbit.structures import Window

TILE = 1024


def marked_area(mask: Product, bounds: Window) -> shapely.Geometry:
    """In the pixels of `mask`, within `bounds`. It is to be opened with `palette_ids`."""
    from rasterio import Affine
    from rasterio.features import shapes

    marks = _of_picture(mask.file) if isinstance(mask, Picture) else _of_raster(mask)
    x1, y1, x2, y2 = bounds
    parts = []
    for top, left in product(range(y1, y2, TILE), range(x1, x2, TILE)):
        marked = marks(window := (left, top, min(left + TILE, x2), min(top + TILE, y2)))
        if marked.all():
            parts.append(shapely.box(*window))
        elif marked.any():
            outlines = shapes(np.uint8(marked), marked, transform=Affine.translation(left, top))
            parts += [shapely.geometry.shape(outline) for outline, _ in outlines]
    return shapely.disjoint_subset_union_all(parts)


def _of_picture(path: Path) -> Callable[[Window], np.ndarray]:
    with Image.open(path) as stored:
        lossy, picture = stored.format in ('JPEG', 'WEBP'), ImageOps.exif_transpose(stored)
    colours = np.asarray(picture.convert('RGBA'))
    opaque, values = colours[..., 3] > 0, colours[..., :3].max(axis=2)
    # A palette of black and greys only makes the file smaller; any other shows classes.
    if picture.mode == 'P' and (values.all() or (colours[..., :3].min(axis=2) < values).any()):
        values = np.asarray(picture)
    marked = opaque & (values > (values.max() // 2 if lossy else 0))
    marked = marked if marked.any() or opaque.all() else opaque  # painted in black
    return lambda window: marked[window[1] : window[3], window[0] : window[2]]


def _of_raster(mask: Product) -> Callable[[Window], np.ndarray]:
    dataset, painted_black = mask.dataset if isinstance(mask, Raster) else None, False
    if dataset and dataset.count == 4 and dataset.colorinterp[3].name == 'alpha':
        few = dataset.read(out_shape=tuple(np.minimum(dataset.shape, TILE).tolist()))
        painted_black = not few[3].all() and not few[:3, few[3] > 0].any()

    def marks(window: Window) -> np.ndarray:
        values = mask.read(window)
        marked = ((values != 0) & (values == values)).any(axis=2) | painted_black
        if not dataset:
            return marked & (values != mask.bands.nodata).any(axis=2)
        if dataset.colorinterp[0].name == 'palette':
            clear = [index for index, colour in dataset.colormap(1).items() if not colour[3]]
            marked &= ~np.isin(values[..., 0], clear)
        return marked & (dataset.dataset_mask(window=(window[1::2], window[::2])) > 0)

    return marks
