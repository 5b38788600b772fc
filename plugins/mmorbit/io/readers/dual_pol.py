"""Two polarisations as one product, where each is a file of its own."""

import glob
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from pathlib import Path

import numpy as np

from mmorbit.io.bands import Bands
from mmorbit.io.naming import CO_POLARISED, FILE_NUMBER, POLARISATION, polarisations_in
from mmorbit.io.product import Product
from mmorbit.io.readers import open_product, packages
from mmorbit.structures import Window

CROSSED = {'vv': 'vh', 'hh': 'hv'}


@contextmanager
def open_dual_pol(source: str | Path | np.ndarray, upright: bool = True) -> Iterator[Product]:
    """As `open_product`. A co-polarised file is joined by its package's or folder's crossed one."""
    with ExitStack() as opened:
        product = opened.enter_context(open_product(source, upright=upright))
        own = polarisations_in(product.file.name) if product.file else frozenset()
        if len(own) == 1 and own <= CO_POLARISED and not isinstance(source, np.ndarray):
            (band,), path = own, Path(source)
            if partner := path if packages.is_package(path) else crossed_beside(path):
                with suppress(packages.MissingBandError):
                    cross = open_product(partner, CROSSED[band], upright=upright)
                    product = _stacked(product, opened.enter_context(cross), band)
        yield product


def crossed_beside(file: Path) -> Path | None:
    """The file that is named as this co-polarised one is, but for its polarisation."""
    if not (band := min(polarisations_in(file.name) & CO_POLARISED, default='')):
        return None

    def crossed(found: re.Match) -> str:
        return CROSSED[band].upper() if found[0].isupper() else CROSSED[band]

    name = glob.escape(re.sub(POLARISATION.pattern, crossed, file.name, flags=re.IGNORECASE))
    return min(file.parent.glob(FILE_NUMBER.sub(r'\1-???', name)), default=None)


def _stacked(first: Product, second: Product, band: str) -> Product:
    """`first` alone, unless the two have one band each, on one grid."""

    def form(one: Product) -> tuple[object, ...]:
        pixel = one.read((0, 0, 1, 1))
        return pixel.shape[2], pixel.dtype, one.width, one.height, str(one.bands.nodata)

    def read(window: Window | None = None) -> np.ndarray:
        return np.stack([one.read(window)[..., 0] for one in (first, second)]).transpose(1, 2, 0)

    if form(first) != form(second) or form(first)[0] != 1:
        return first
    ours, theirs, both = first.bands, second.bands, copy(first)
    pairs = {
        name: getattr(ours, name) + getattr(theirs, name) for name in ('units', 'scales', 'offsets')
    }
    names = [' '.join([pol, *one.names]) for pol, one in ((band, ours), (CROSSED[band], theirs))]
    vars(both).update(read=read, bands=Bands(tuple(names), nodata=ours.nodata, **pairs))
    return both
