"""One reader for each family of products, and the choice among them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io import phoenix
from mmorbit.io.gdal import DRIVERS
from mmorbit.io.naming import time_in
from mmorbit.io.product import MAX_PICTURE_PIXELS, ArrayProduct, Product
from mmorbit.io.readers import picture, raster, sentinel1

IMAGE_SUFFIXES = frozenset((*picture.SUFFIXES, *DRIVERS))


@contextmanager
def open_product(
    source: str | Path | np.ndarray,
    band: str | None = None,
    *,
    upright: bool = True,
    palette_ids: bool = False,
) -> Iterator[Product]:
    """A file, a product's folder or zip, or an array with colours in OpenCV's order.

    `band` chooses where each polarisation is a file of its own. `upright` applies any EXIF
    rotation, and `palette_ids` leaves a palette's indices as they are.
    """
    if isinstance(source, np.ndarray):
        yield _of_array(source)
        return
    path = Path(source)
    try:
        with _reader(path, band, upright, palette_ids) as product:
            product.acquired = product.acquired or time_in(path.name)
            yield product
    except (OSError, SyntaxError) as error:  # rasterio's read errors are OSErrors too
        if not path.exists():
            raise MMOrbitError(f'No image at {path}. Check the path.') from error
        cause = error.__cause__ or error
        raise MMOrbitError(f'Cannot read {path} ({cause}). Replace or remove the file.') from error


def read_ids(path: Path) -> np.ndarray:
    """A mask's whole numbers as (height, width); a colour counts as 0xRRGGBB."""
    with open_product(path, palette_ids=True) as product:
        if product.width * product.height > MAX_PICTURE_PIXELS:
            raise picture.too_many_pixels(path)
        pixels = np.nan_to_num(product.read()).astype(np.int32)
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0]
    return pixels @ 256 ** np.arange(pixels.shape[2], dtype=np.int32)


def _reader(
    path: Path, band: str | None, upright: bool, palette_ids: bool
) -> AbstractContextManager[Product]:
    if path.is_dir() or path.suffix.lower() == '.zip':
        return sentinel1.open_safe(path, band)
    if not path.is_file():  # reading a pipe would never end
        raise OSError('it is no file')
    if phoenix.is_phoenix_name(path):
        return nullcontext(ArrayProduct(phoenix.read_magnitude(path)))
    if path.suffix.lower() not in IMAGE_SUFFIXES:  # GDAL would try services' files too
        raise MMOrbitError(f'{path} is no image. Give one of: {" ".join(sorted(IMAGE_SUFFIXES))}')
    if picture.is_picture(path):
        return nullcontext(picture.Picture(path, upright, palette_ids))
    return raster.open_raster(path, palette_ids)


def _of_array(pixels: np.ndarray) -> Product:
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > 4:
        raise MMOrbitError(
            f'The array has the shape {pixels.shape}. Give (height, width), or (height, width, '
            'bands) with up to 4 bands.'
        )
    return ArrayProduct(pixels)
