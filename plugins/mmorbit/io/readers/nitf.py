"""NITF, where a large image is cut into segments, and SICD, which adds the radar's geometry."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.io.bands import Bands
from mmorbit.io.georeference import (
    MAX_SEA_HEIGHT,
    Georeference,
    grid_over,
    swath_through,
)
from mmorbit.io.product import Product
from mmorbit.io.readers.raster import Raster, open_raster
from mmorbit.structures import Window

SICD_GEOMETRY = ('Grid', 'Position', 'ImageFormation', 'SCPCOA')


@contextmanager
def open_nitf(path: Path, palette_ids: bool) -> Iterator[Product]:
    import rasterio

    with open_raster(path, palette_ids) as first, ExitStack() as stack:
        segments, unread = [first], []
        for number in range(1, len(first.dataset.subdatasets)):
            name = f'NITF_IM:{number}:{path.absolute()}'
            unread.append(f'NITF_IM:{number}:FILE')
            with suppress(OSError):
                dataset = stack.enter_context(rasterio.open(name, driver='NITF'))
                if _continues(dataset, segments[-1].dataset):
                    segment = Raster(path, dataset, palette_ids)
                    segments.append(stack.enter_context(closing(segment)))
                    unread.pop()
        product = Nitf(segments)
        product.note_unread(unread)
        yield product


class Nitf(Product):
    """`segments` lie one below another."""

    def __init__(self, segments: list[Raster]) -> None:
        self.segments, first = segments, segments[0]
        self.file, self.bands, self.width = first.file, first.bands, first.width
        *self.tops, self.height = np.cumsum([0, *(one.height for one in segments)]).tolist()
        self.sicd, self.amplitudes = _sicd_of(first.dataset), None
        if self.sicd is not None and self.bands.names == ('M', 'P'):  # magnitude codes, and phase
            self.amplitudes, self.bands = np.arange(256, dtype='f4'), Bands(('',), ('amplitude',))
            for entry in self.sicd.iterfind('{*}ImageData/{*}AmpTable/{*}Amplitude'):
                self.amplitudes[int(entry.get('index'))] = float(entry.text)
        with suppress(ValueError):
            start = first.dataset.tags().get('NITF_IDATIM', '')
            if first.dataset.tags().get('NITF_ICAT', '').startswith('SAR'):  # else, often a default
                self.acquired = datetime.strptime(start, '%Y%m%d%H%M%S').isoformat() + 'Z'

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, self.width, self.height)
        parts = [
            one.read((x1, max(y1 - top, 0), x2, min(y2 - top, one.height)))
            for one, top in zip(self.segments, self.tops, strict=True)
            if y1 < top + one.height and top < y2
        ] or [self.segments[0].read((x1, 0, x2, 0))]
        pixels = np.vstack(parts) if parts[1:] else parts[0]
        return pixels if self.amplitudes is None else self.amplitudes[pixels[..., :1]]

    def locate(self) -> Georeference | None:
        size = (self.width, self.height)
        if self.sicd is not None:
            if all(self.sicd.find(f'{{*}}{part}') is not None for part in SICD_GEOMETRY):
                return swath_through(pixels := grid_over(size), self._projected(pixels), size)
            if corners := self.sicd.findall('{*}GeoData/{*}ImageCorners/{*}ICP'):
                corners.sort(key=lambda corner: corner.get('index'))  # clockwise from the first
                told = [[one.findtext(f'{{*}}{key}') for key in ('Lon', 'Lat')] for one in corners]
                pixels = grid_over((self.width - 1, self.height - 1), 2)[[0, 1, 3, 2]] + 0.5
                return swath_through(pixels, np.array(told, float), size)
        places = [one.locate() for one in self.segments]
        if len(places) == 1 or not all(places):
            return places[0]
        centres = [grid_over((one.width - 1, one.height - 1), 2) + 0.5 for one in self.segments]
        world = [place.to_world(one) for place, one in zip(places, centres, strict=True) if place]
        # Corners are rounded to a second of arc, which would twist the rows at each cut.
        ends = np.vstack([centres[0][:2], np.add(centres[-1][2:], (0, self.tops[-1]))])
        return swath_through(ends, np.vstack([world[0][:2], world[-1][2:]]), size)

    def _projected(self, pixels: np.ndarray) -> np.ndarray:
        """By range and Doppler, to the height of the scene's centre point, as the standard does."""
        from sarkit import sicd, wgs84

        def number(*keys: str) -> float:
            return float(self.sicd.findtext('/'.join(f'{{*}}{key}' for key in keys), ''))

        height = number('GeoData', 'SCP', 'LLH', 'HAE')
        if height > MAX_SEA_HEIGHT:
            off = height / np.tan(np.radians(number('SCPCOA', 'IncidenceAng')))
            self.notes += (
                f'is placed at the height of its centre, {height:.0f} m. A target at sea level '
                f'lies about {off:.0f} m nearer the radar than is given.',
            )
        first = [number('ImageData', key) for key in ('FirstRow', 'FirstCol')]
        metres = sicd.rowcol_to_xrowycol(self.sicd, pixels[:, ::-1] - 0.5 + first)
        points, _, converged = sicd.image_to_constant_hae_surface(self.sicd, metres, height)
        if not converged:
            raise ValueError('its SICD geometry does not reach the ground')
        return wgs84.cartesian_to_geodetic(points)[:, 1::-1]


def _continues(lower: Any, upper: Any) -> bool:
    (row, column), (top, left) = (
        [int(one.tags().get(f'NITF_CCS_{key}', 0)) for key in ('ROW', 'COLUMN')]
        for one in (lower, upper)
    )
    alike = (lower.width, lower.dtypes) == (upper.width, upper.dtypes)
    return alike and (row, column) == (top + upper.height, left)


def _sicd_of(dataset: Any) -> Any:
    """The XML as a tree, or None. A SIDD carries that of the SICD which it was made from."""
    extensions = dataset.tags(ns='xml:DES').get('xml:DES', '')
    if '<SICD' not in extensions or '<SIDD' in extensions:
        return None
    from lxml import etree

    root = etree.fromstring(extensions, etree.XMLParser(resolve_entities=False))
    found = root.find('.//{*}SICD')
    return None if found is None else etree.fromstring(etree.tostring(found)).getroottree()
