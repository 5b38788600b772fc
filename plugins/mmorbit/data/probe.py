"""The few facts about an image file that checking needs, so that its pixels need not be kept."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import is_colour, is_floating, is_integer
from mmorbit.io.readers import open_product


@dataclass(frozen=True, slots=True)
class Probe:
    """The size is as displayed, after any EXIF rotation. A `plain` image needs no options."""

    error: str = ''
    width: int = 0
    height: int = 0
    exif_orientation: int = 1
    digest: bytes = b''
    colour: bool = False
    floating: bool = False
    plain: bool = False
    footprint: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def probe_image(path: Path) -> Probe:
    try:
        with open_product(path) as product:
            sample, place = product.sample(), product.georeference
    except MMOrbitError as error:
        return Probe(error=str(error))
    # One band is enough to know an image again, and is the same whether it is saved grey or RGB.
    digest = hashlib.sha256(np.ascontiguousarray(sample[..., -1]).data)
    digest.update(f'{product.width}x{product.height}'.encode())
    integer = is_integer(sample, product.bands)
    return Probe(
        width=product.width,
        height=product.height,
        exif_orientation=product.exif_orientation,
        digest=digest.digest(),
        colour=is_colour(sample, product.bands),
        floating=is_floating(sample, product.bands),
        plain=sample.dtype == np.uint8
        and sample.shape[2] != 2
        and not any(product.bands.names)
        and integer,
        footprint=place.footprint() if place else None,
        notes=product.notes,
    )
