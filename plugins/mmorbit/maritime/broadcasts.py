"""One scene's detections against AIS, and whether that AIS is fit to call a ship silent."""

from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from mmorbit.io.georeference import WGS84, near, projected, tangent_plane
from mmorbit.io.plane import on_globe
from mmorbit.io.vectors import reprojected
from mmorbit.maritime.matching import match
from mmorbit.maritime.reports import KNOT, WINDOW, Reports, iso_of, seconds_of
from mmorbit.maritime.tracks import Tracks, tracks_at
from mmorbit.maritime.viewing import Viewing

# AIS covers a place if any ship was heard this near it, in metres and seconds.
HEARING, LATELY = 50_000, 600
# With this many large ships under way, so small a share of them found means a wrong clock.
LARGE, UNDER_WAY, ENOUGH, MIN_FOUND = 50, 2, 8, 1 / 3

Record = dict[str, Any]


def bounds_of(record: Record) -> np.ndarray:
    """Degrees that hold all reports that bear on a scene."""
    _, south, _, north = bounds = shapely.from_wkt(record['footprint']).bounds
    rise = HEARING / 110_000
    run = min(rise / np.cos(np.radians(min(max(-south, north) + rise, 90))), 180)
    return np.add(bounds, (-run, -rise, run, rise))


def match_scene(record: Record, reports: Reports, table: np.ndarray) -> list[str]:
    """Fills in the record's detections and its `undetected` ships. Returns what to tell."""
    time, entries = seconds_of(record['acquired']), record['detections']
    west, south, east, north = bounds_of(record)
    timely = table[abs(table['time'] - time) <= WINDOW]
    places = np.c_[near(timely['longitude'], record['centre'][0]), timely['latitude']]
    nearby = ((places >= (west, south)) & (places <= (east, north))).all(axis=1)
    heard = places[nearby & (abs(timely['time'] - time) <= LATELY)]
    if not len(heard):
        return [f'{_uncovered(time, reports)}, so no ship is called silent.']

    plane = tangent_plane(np.array([record['centre']]))
    viewing = record['viewing'] and Viewing(**record['viewing'])
    tracks = tracks_at(timely[nearby], time, plane, viewing)
    ships = [reports.ships[mmsi] for mmsi in tracks.mmsis.tolist()]
    ship_lengths = np.array([ship.length for ship in ships], float)
    told = np.array(
        [[one[key] for key in ('longitude', 'latitude', 'length')] for one in entries], float
    )
    places, lengths = told.reshape(-1, 3)[:, :2], told.reshape(-1, 3)[:, 2]
    points = projected(places, WGS84, plane)
    matches = match(points, lengths, tracks, ship_lengths, viewing)
    found = np.isin(np.arange(len(ships)), matches.ships)
    in_frame, searched = (
        shapely.contains_xy(
            reprojected(shapely.from_wkt(record[key]), WGS84, plane), matches.expected
        )
        for key in ('footprint', 'searched')
    )

    def described(ship: int) -> Record:
        known = ships[ship]
        return {
            'mmsi': f'{tracks.mmsis[ship]:09}',
            'name': known.name,
            'type': known.type,
            'ais_length': known.length,
        }

    speeds = np.hypot(*tracks.velocities.T)
    degrees = projected(tracks.points, plane, WGS84).round(6)
    record['undetected'] = [
        described(ship)
        | dict(zip(('longitude', 'latitude'), degrees[ship].tolist(), strict=True))
        | {'knots': round(speeds.item(ship) / KNOT, 1), 'report_age': round(tracks.ages[ship])}
        | {'searched': bool(searched[ship])}
        for ship in np.flatnonzero(in_frame & ~found).tolist()
    ]
    doubt = _doubt(tracks, ship_lengths, found, searched)
    covered = KDTree(on_globe(heard)).query(on_globe(places))[0] <= HEARING
    for number, (entry, ship) in enumerate(zip(entries, matches.ships.tolist(), strict=True)):
        confidence = round(matches.confidences.item(number), 3)
        if ship >= 0:
            distance = round(np.hypot(*points[number] - matches.expected[ship]))
            entry |= described(ship) | {
                'status': 'broadcasting',
                'distance': distance,
                'confidence': confidence,
            }
        elif entry['status'] == 'unknown' and covered[number] and not doubt:
            entry |= {'status': 'silent', 'confidence': confidence}

    notes = (
        [f'{doubt}, so no ship is called silent. Check that both times are UTC.']
        if doubt and entries
        else []
    )
    if not doubt and (unheard := sum(one['status'] == 'unknown' for one in entries)):
        notes.append(
            f'has {unheard} detection(s) over {HEARING // 1000} km from any AIS report of its '
            'time, which are not called silent.'
        )
    if spared := (in_frame & ~searched & ~found).sum():
        notes.append(
            f'has {spared} broadcasting ship(s) where it was not searched. If that is a canal, '
            'add --keep-land.'
        )
    if not viewing:
        notes.append('is not known as Sentinel-1, so the shift of moving ships was fitted to AIS.')
    return notes


def _uncovered(time: float, reports: Reports) -> str:
    if reports.first > reports.last:
        return 'is not covered by the AIS, which has no reports'
    if reports.first - LATELY <= time <= reports.last + LATELY:
        return f'is not covered by the AIS, which has no ship near it around {iso_of(time)}'
    return (
        f'is of {iso_of(time)}, but the AIS runs from {iso_of(reports.first)} to '
        f'{iso_of(reports.last)}'
    )


def _doubt(tracks: Tracks, lengths: np.ndarray, found: np.ndarray, searched: np.ndarray) -> str:
    """Moored ships match at any time, so only those under way vouch for the clock."""
    if not found.any():
        return 'has no detection that matches the AIS'
    telling = searched & (lengths >= LARGE) & (np.hypot(*tracks.velocities.T) > UNDER_WAY)
    if telling.sum() >= ENOUGH and found[telling].mean() < MIN_FOUND:
        return (
            f'shows only {found[telling].sum()} of {telling.sum()} large ships under way in the AIS'
        )
    return ''
