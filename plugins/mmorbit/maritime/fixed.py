"""What stays put: by its return on other dates, or by a layer of known structures."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from mmorbit.io.georeference import WGS84, tangent_plane
from mmorbit.io.plane import on_globe
from mmorbit.io.vectors import Vectors, divided, read_vectors, reprojected
from mmorbit.maritime import text_files
from mmorbit.maritime.text_files import PLACE_NAMES, number_in, printable

# Metres. The geoid's height moves a target along the range, so opposite ways at dawn and dusk.
SAME_PASS, ANY_PASS = 60, 200
DAY = 86_400


def returns(
    places: np.ndarray, times: np.ndarray, searches: Sequence[tuple[float, shapely.Geometry]]
) -> tuple[np.ndarray, np.ndarray]:
    """On how many dates something is at each place, and whether on most that searched it.

    `searches` has each scene's time and area. Passes within 20 hours of a date's first are of it.
    """
    firsts: list[float] = []
    for time in sorted(time for time, _ in searches):
        firsts += [time] * (not firsts or time - firsts[-1] > 20 / 24 * DAY)
    if not firsts[1:]:
        return np.ones(len(places), int), np.zeros(len(places), bool)
    dates, points = np.searchsorted(firsts, times, 'right'), on_globe(places)
    seen = [{date} for date in dates.tolist()]
    for one, other in KDTree(points).query_pairs(ANY_PASS):
        same_pass = abs((times[one] - times[other] + DAY / 2) % DAY - DAY / 2) < DAY / 12
        if not same_pass or np.linalg.norm(points[one] - points[other]) <= SAME_PASS:
            seen[one].add(dates[other])
            seen[other].add(dates[one])
    spots, searched = Vectors(shapely.points(places), []), defaultdict(set)
    for time, area in searches:
        numbers, shapes = spots.near(area)
        shapely.prepare(area)
        for number in numbers[shapely.intersects(area, shapes)]:
            searched[number].add(np.searchsorted(firsts, time, 'right'))
    counts = np.array(list(map(len, seen)))
    chances = np.array([len(some | searched[number]) for number, some in enumerate(seen)])
    return counts, (counts > 1) & (2 * counts > chances)


class Structures:
    """The shapes of a vector file, or the points of a CSV file."""

    def __init__(self, path: Path) -> None:
        with text_files.reading(path):
            is_table = path.suffix.lower() in ('.csv', '.tsv', '.txt')
            self.layer = _table_of_points(path) if is_table else read_vectors(path)
            if not shapely.get_num_coordinates(self.layer.shapes).any():
                raise ValueError('it holds no structure. Give one layer of points or outlines')

    def at(self, places: np.ndarray) -> list[str | None]:
        """The name of the one that stands at each of a scene's places."""
        plane, names = tangent_plane(places), [None] * len(places)
        spots = shapely.points(np.c_[np.unwrap(places[:, 0], period=360), places[:, 1]])
        view = shapely.box(*shapely.total_bounds(spots)).buffer(0.05).envelope
        numbers, shapes = self.layer.near(view)
        if not len(numbers):
            return list(names)
        shapes = divided(shapely.make_valid(shapes) & view, 0.01)
        tree = shapely.STRtree(reprojected(shapes, WGS84, plane))
        pairs = tree.query_nearest(reprojected(spots, WGS84, plane), ANY_PASS, all_matches=False)
        nearest = dict(zip(pairs[0], numbers[pairs[1]], strict=True))
        return [self._name(nearest[n]) if n in nearest else None for n in range(len(places))]

    def _name(self, number: int) -> str:
        told = {key.lower(): value for key, value in self.layer.properties[number].items()}
        return printable(str(told.get('name') or '')) or f'feature {number + 1}'


def _table_of_points(path: Path) -> Vectors:
    rows = [row for lines in text_files.texts_in(path) for row in _points_in(lines)]
    points = np.reshape([place for place, _ in rows], (-1, 2))
    return Vectors(shapely.points(points), [{'name': name} for _, name in rows])


def _points_in(lines: Iterator[str]) -> Iterator[tuple[list[float], str]]:
    head = list(islice(lines, text_files.HEAD_LINES))
    names = PLACE_NAMES | {'name': ('name', 'label')}
    if not (header := text_files.find_header(head, names, PLACE_NAMES)):
        raise ValueError('it has no header with longitude and latitude')
    rows = csv.reader(chain(head[header.line + 1 :], lines), delimiter=header.delimiter)
    for cells in rows:
        cells, number = cells + [''] * len(header.names), header.line + 1 + rows.line_num
        told = {key: cells[column] for key, column in header.columns.items()}
        if ''.join(cells).strip():
            try:
                place = [number_in(told[key]) for key in PLACE_NAMES]
            except ValueError:
                place = [np.nan, np.nan]
            if not (np.abs(place) <= (360, 90)).all():
                raise ValueError(f'line {number} has no longitude and latitude in decimal degrees')
            yield place, told.get('name', '')
