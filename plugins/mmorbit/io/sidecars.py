"""The small files beside an image that put it on the map: a world file and a `.prj`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.errors import MMOrbitError


def sidecars_of(image: Path) -> list[Path]:
    found = _world_file(image), _beside(image, '.prj'), _beside(image, f'{image.suffix}.aux.xml')
    return list(filter(None, found))


def world_transform(image: Path) -> Any | None:
    if not (file := _world_file(image)):
        return None
    from rasterio import Affine

    try:  # some locales write decimal commas
        a, d, b, e, c, f = numbers = [float(one.replace(',', '.')) for one in _text(file).split()]
        if not np.isfinite(numbers).all() or a * e == b * d:
            raise ValueError('its pixels have no size')
    except ValueError as error:
        raise MMOrbitError(
            f'{file} is no world file of six numbers ({error}). Correct or remove it.'
        ) from error
    return Affine(a, b, c, d, e, f) @ Affine.translation(-0.5, -0.5)  # it places a pixel's centre


def prj_crs(image: Path) -> Any | None:
    if not (file := _beside(image, '.prj')):
        return None
    from rasterio import CRS

    try:
        text = _text(file).strip()
        return CRS.from_epsg(text[5:]) if text.upper().startswith('EPSG:') else CRS.from_wkt(text)
    except ValueError as error:
        raise MMOrbitError(f'{file} holds no WKT ({error}). Correct or remove it.') from error


def _world_file(image: Path) -> Path | None:
    suffix = image.suffix
    return _beside(image, f'{suffix[:2]}{suffix[-1:]}w', f'{suffix}w', '.wld')


def _beside(image: Path, *endings: str) -> Path | None:
    base = os.path.splitext(image)[0]
    names = (base + one for end in endings for one in (end, end.lower(), end.upper()))
    return next((Path(name) for name in names if os.path.isfile(name)), None)


def _text(file: Path) -> str:
    content = file.read_bytes()
    return content.decode('utf-16' if content[:2] == b'\xff\xfe' else 'utf-8-sig', 'replace')
