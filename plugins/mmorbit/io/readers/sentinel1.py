"""Sentinel-1's measurement files, whose control points lie on the terrain and not on the sea."""

import re
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from mmorbit.errors import MMOrbitError
from mmorbit.io.georeference import (
    MAX_SEA_HEIGHT,
    WGS84,
    Georeference,
    projected,
    swath_through,
    tangent_plane,
)
from mmorbit.io.readers.raster import Raster

PRODUCT_NAME = re.compile(r's1._.._(grd|slc)._.*')
MEASUREMENT_NAME = re.compile(r'(s1.-)?(iw|ew|s\d|wv)\d?-((grd|slc)-)?[vh]{2}\b.*\.tiff?')
BURSTS = re.compile(r'^(s1.-)?[ie]w\d-(slc|[vh]{2})\b|^sentinel-1. [ie]w\d? slc')
GRID_FIELDS = ('pixel', 'line', 'longitude', 'latitude', 'height', 'incidenceAngle')
FOLDERS = ('annotation', 'measurement', 'preview', 'support')
MIN_WHOLE_GRID = 100  # points; a slice has 210
# Nominal degrees of incidence, at metres across the swath from its middle.
INCIDENCE = {
    'iw': ((-128e3, 0, 128e3), (30.5, 39, 46)),
    'ew': ((-208e3, 0, 208e3), (19, 34.5, 47)),
    '': ((0,), (33,)),
}
BURSTS_OVERLAP = (
    'a Sentinel-1 SLC whose bursts overlap, so targets may be counted twice and would be placed '
    "up to 2 km off. Give its GRD product, or the result of SNAP's TOPSAR-Deburst."
)
MAX_UNREMARKED_SHIFT = 100  # metres; a tenth of it is a pixel


class Grid(NamedTuple):
    """Control points: (x, y) pixels, longitudes and latitudes, metres, and degrees."""

    pixels: np.ndarray
    places: np.ndarray
    heights: np.ndarray
    incidences: np.ndarray

    @classmethod
    def of(cls, rows: list[list[Any]]) -> Grid:
        """Each row has the GRID_FIELDS."""
        table = np.array(rows, float)
        return cls(table[:, :2], table[:, 2:4], table[:, 4], table[:, 5])

    def at_sea_level(self) -> np.ndarray:
        """The sea at the same range as a raised point is nearer the radar."""
        by_line = self.heights[np.argsort(self.pixels[:, 1], kind='stable')]
        # Older products give a line's points one mean height, at sea too.
        follows_terrain = np.median(abs(np.diff(by_line))) > 1
        if len(by_line) >= MIN_WHOLE_GRID and follows_terrain and by_line.min() > MAX_SEA_HEIGHT:
            return self.places  # there is no sea, and a lake is at the height of its land
        plane, on_plane, away = _range_direction(self.pixels, self.places)
        shifts = self.heights / np.tan(np.radians(self.incidences))
        return projected(on_plane - shifts[:, None] * away, plane, WGS84)


class Measurement(Raster):
    @property
    def told(self) -> list[str]:
        described = self.dataset.tags().get('TIFFTAG_IMAGEDESCRIPTION', '')
        return [self.file.name.lower(), described.lower()]

    def locate(self) -> Georeference | None:
        points, crs = self.dataset.gcps
        if not self.dataset.transform.is_identity or (points and crs != WGS84):
            return super().locate()  # someone has put it on the map
        name, description = self.told
        if BURSTS.match(name) and MEASUREMENT_NAME.fullmatch(name):
            raise overlapping_bursts(self.file)
        if BURSTS.match(description):  # perhaps a tile, which is still good to train on
            self.notes += (f'has no coordinates: it is from {BURSTS_OVERLAP}',)
            return None
        grid = self.annotated
        if points:  # they follow the pixels through any cropping, as the annotation does not
            own = Grid.of([[one.col, one.row, one.x, one.y, one.z or 0, 0] for one in points])
            grid = _with_geometry(own, grid) if grid else self._with_nominal_incidence(own)
        return grid and swath_through(grid.pixels, grid.at_sea_level(), (self.width, self.height))

    @cached_property
    def annotated(self) -> Grid | None:
        if not (file := annotation_of(self.file.absolute())).is_file():
            return None
        try:
            root: Element = ElementTree.parse(file).getroot()
            points = root.iter('geolocationGridPoint')
            rows = [[float(point.findtext(key, '')) for key in GRID_FIELDS] for point in points]
        except (SyntaxError, ValueError) as error:
            raise MMOrbitError(f'Cannot read {file} ({error}). Download it again.') from error
        return Grid.of(rows) if rows else None

    def _with_nominal_incidence(self, grid: Grid) -> Grid:
        mode = re.search(r'\b[ie]w\b', ' '.join(self.told))
        _, on_plane, away = _range_direction(grid.pixels, grid.places)
        incidences = np.interp(on_plane @ away, *INCIDENCE[mode[0] if mode else ''])
        shift = abs(grid.heights / np.tan(np.radians(incidences))).max()
        if shift > MAX_UNREMARKED_SHIFT:
            self.notes += (
                f'has no annotation, so its control points were moved to sea level, by up to '
                f'{shift:.0f} m, at a nominal incidence. Give the whole product for exact places.',
            )
        return grid._replace(incidences=incidences)


def is_measurement(path: Path, dataset: Any) -> bool:
    described = dataset.tags().get('TIFFTAG_IMAGEDESCRIPTION', '').startswith('Sentinel-1')
    return dataset.count == 1 and (described or bool(MEASUREMENT_NAME.fullmatch(path.name.lower())))


def is_product(folder: Path) -> bool:
    """A SAFE folder, or one without that ending, as AWS keeps them."""
    if folder.suffix.upper() == '.SAFE':
        return True
    if not (folder / 'measurement').is_dir():
        return False
    whole = any((folder / name).exists() for name in ('manifest.safe', 'annotation'))
    return (whole or bool(PRODUCT_NAME.fullmatch(folder.name.lower()))) and any(
        MEASUREMENT_NAME.fullmatch(file.name.lower()) for file in folder.glob('measurement/*')
    )


def annotation_of[P: PurePath](measurement: P) -> P:
    return measurement.parent.parent / 'annotation' / f'{measurement.stem}.xml'


def overlapping_bursts(path: object) -> MMOrbitError:
    return MMOrbitError(f'{path} is {BURSTS_OVERLAP}')


def _with_geometry(own: Grid, annotated: Grid) -> Grid:
    plane = tangent_plane(own.places)
    here, there = (projected(grid.places, WGS84, plane) for grid in (own, annotated))
    nearest = np.linalg.norm(here[:, None] - there, axis=2).argmin(axis=1)
    return Grid(own.pixels, own.places, annotated.heights[nearest], annotated.incidences[nearest])


def _range_direction(pixels: np.ndarray, places: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """A plane, the places on it, and the way away from the radar, in which columns run."""
    on_plane = projected(places, WGS84, plane := tangent_plane(places))
    away = np.linalg.lstsq(np.c_[pixels, np.ones(len(pixels))], on_plane)[0][0]
    return plane, on_plane, away / np.hypot(*away)
