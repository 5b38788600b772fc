"""One reader for each family of products, and the choice among them."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io import phoenix
from mmorbit.io.gdal import DRIVERS, open_with_gdal
from mmorbit.io.naming import polarisations_in, time_in
from mmorbit.io.product import MAX_PICTURE_PIXELS, ArrayProduct, Product
from mmorbit.io.readers import nitf, packages, picture, sentinel1, snap
from mmorbit.io.readers.raster import Raster

IMAGE_SUFFIXES = frozenset((*picture.DRIVERS, *DRIVERS, '.dim'))


@contextmanager
def open_product(
    source: str | Path | np.ndarray,
    band: str | None = None,
    *,
    upright: bool = True,
    palette_ids: bool = False,
) -> Iterator[Product]:
    """A file, a product's folder or zip, or an array with colours in OpenCV's order.

    `band` chooses where each polarisation is a file of its own, and a product of one band must
    have it. `upright` applies any EXIF rotation, and
    `palette_ids` leaves a palette's indices as they are.
    """
    if isinstance(source, np.ndarray):
        yield _of_array(source)
        return
    path = Path(source)
    try:
        with (
            packages.image_in(path, band)
            if packages.is_package(path)
            else nullcontext(path) as file,
            _open_file(file, upright, palette_ids) as product,
        ):
            if band:
                _check_band(product, band, path, file)
            names = [path.name, file.name]
            if file.parent.name == 'measurement':  # AWS leaves the time out of a file's name
                names.append(file.absolute().parents[1].name)
            product.acquired = product.acquired or next(filter(None, map(time_in, names)), None)
            yield product
    except (OSError, SyntaxError) as error:  # rasterio's read errors are OSErrors too
        if not path.exists():
            raise MMOrbitError(f'No image at {path}. Check the path.') from error
        cause = error.__cause__ or error
        raise MMOrbitError(f'Cannot read {path} ({cause}). Replace or remove the file.') from error


def read_ids(path: Path, palette_ids: bool = True) -> tuple[np.ndarray, bool]:
    """A mask's whole numbers as (height, width), and whether they are colours, as 0xRRGGBB."""
    with open_product(path, palette_ids=palette_ids) as product:
        if product.width * product.height > MAX_PICTURE_PIXELS:
            raise picture.too_many_pixels(path)
        pixels = np.nan_to_num(product.read()).astype(np.int32)
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0], False
    return pixels @ 256 ** np.arange(pixels.shape[2], dtype=np.int32), True


@contextmanager
def _open_file(path: Path, upright: bool, palette_ids: bool) -> Iterator[Product]:
    suffix = path.suffix.lower()
    if not path.is_file():  # reading a pipe would never end
        raise OSError('it is no file')
    if phoenix.is_phoenix_name(path):
        yield ArrayProduct(phoenix.read_magnitude(path))
    elif suffix not in IMAGE_SUFFIXES:  # GDAL would try services' files too
        raise MMOrbitError(f'{path} is no image. Give one of: {" ".join(sorted(IMAGE_SUFFIXES))}')
    elif picture.is_picture(path):
        yield picture.Picture(path, upright, palette_ids)
    else:
        if suffix == '.dim':
            reader = snap.open_dimap(path)
        elif DRIVERS.get(suffix) == 'NITF':
            reader = nitf.open_nitf(path, palette_ids)
        else:
            reader = _open_other(path, palette_ids)
        with reader as product:
            yield product


@contextmanager
def _open_other(path: Path, palette_ids: bool) -> Iterator[Product]:
    with open_with_gdal(path) as dataset:
        kind = sentinel1.Measurement if sentinel1.is_measurement(path, dataset) else Raster
        with closing(kind(path, dataset, palette_ids)) as raster:
            if dataset.driver != 'GTiff':
                yield raster
                return
            product, pages = snap.of_tiff(raster), dataset.subdatasets[1:]
            product.note_unread([':'.join([*page.split(':')[:2], 'FILE']) for page in pages])
            yield product


def _check_band(product: Product, band: str, path: Path, file: Path) -> None:
    """Among several bands, the choice is made as they are read."""
    if product.read((0, 0, 1, 1)).shape[2] > 1 or band == '1':
        return
    name = ''.join(product.bands.names)
    present, wanted = polarisations_in(name) or polarisations_in(file.name), polarisations_in(band)
    is_named = band.lower() in (name.lower(), *re.findall(r'[a-z\d]+', name.lower()))
    # Where the file does not tell its polarisation, its user may know.
    if not (is_named or wanted & present or (wanted and not present)):
        known = [name] if name else [one.upper() for one in present]
        raise packages.lacks_band(path, band, known or ['1'])


def _of_array(pixels: np.ndarray) -> Product:
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > 4:
        raise MMOrbitError(
            f'The array has the shape {pixels.shape}. Give (height, width), or (height, width, '
            'bands) with up to 4 bands.'
        )
    return ArrayProduct(pixels)
