"""Simulated traffic with known truth: its AIS, and where a radar images it.

It shares no code with mmorbit. Ships move second by second, and each is imaged where its range
from a satellite in a circular orbit is least.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from rasterio import CRS
from rasterio.warp import transform

START = datetime(2024, 6, 30, 17, 30, tzinfo=UTC).timestamp()
HALF_SPAN, KNOT = 1800, 1852 / 3600  # seconds either side of START
RADIUS, ALTITUDE, ORBIT_SPEED = 6_371e3, 712e3, 7590
SIZE = np.array([250e3, 170e3])  # across the track and along it
NEAR_RANGE = 365e3  # on the ground
SILENT, MISSED, UNSIZED = 0.2, 0.05, 0.15  # shares of the ships
COLUMNS = 'MMSI,BaseDateTime,LAT,LON,SOG,COG,Length'


@dataclass(frozen=True)
class Swath:
    """Its points are metres across and along the track, from the first pixel."""

    longitude: float = 3
    latitude: float = -45
    heading: float = -14

    def degrees(self, points: np.ndarray) -> np.ndarray:
        sin, cos = np.sin(np.radians(self.heading)), np.cos(np.radians(self.heading))
        east, north = ((points - SIZE / 2) @ np.array([(cos, -sin), (sin, cos)])).T
        plane = CRS.from_dict(proj='aeqd', lon_0=self.longitude, lat_0=self.latitude, datum='WGS84')
        return np.column_stack(transform(plane, 4326, east, north))

    def incidence(self, across: np.ndarray) -> np.ndarray:
        angle, orbit = (NEAR_RANGE + across) / RADIUS, RADIUS + ALTITUDE
        return np.degrees(np.arctan2(orbit * np.sin(angle), orbit * np.cos(angle) - RADIUS))


@dataclass(frozen=True)
class Traffic:
    """Detections' `points`, measured `lengths` and true `mmsis` (0 if silent), and the AIS."""

    points: np.ndarray
    lengths: np.ndarray
    mmsis: np.ndarray
    rows: list[str]


def simulate(seed: int, swath: Swath, count: int = 800, size: np.ndarray = SIZE) -> Traffic:
    rng = np.random.default_rng(seed)
    lengths = np.exp(rng.uniform(np.log(20), np.log(350), count))
    paths, velocities = _voyages(rng, count, size)
    silent = rng.random(count) < SILENT
    mmsis = np.where(silent, 0, 219_000_000 + np.arange(count))
    rows = [
        row
        for ship in np.flatnonzero(~silent).tolist()
        for row in _reports(
            rng, swath, mmsis.item(ship), lengths[ship], paths[ship], velocities[ship]
        )
    ]
    imaged = np.array([_imaged(path) for path in paths])
    # The geoid's height moves all along the range; the rest is the detector's error.
    imaged += rng.normal(0, 15, (count, 2)) + np.array([rng.uniform(-80, 80), 0])
    seen = (rng.random(count) > MISSED) & ((imaged > 0) & (imaged < size)).all(axis=1)
    measured = (lengths + 15) * rng.lognormal(0, 0.25, count)
    return Traffic(imaged[seen], measured[seen], mmsis[seen], [COLUMNS, *rng.permutation(rows)])


def _voyages(rng: np.random.Generator, count: int, size: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of the ships, 60% are in two crossing lanes, 20% at anchor and 20% roam at low speed."""
    kinds, seconds = rng.choice(3, count, p=(0.6, 0.2, 0.2)), 2 * HALF_SPAN + 1
    in_lane, anchored, roams = (kinds == kind for kind in range(3))
    backwards = rng.random(count) < 0.5
    headings = rng.choice(rng.uniform(0, np.pi) + np.array([0, 1.2]), count) + np.pi * backwards
    ahead = np.c_[np.sin(headings), np.cos(headings)]
    # Each way is 2 km wide, to starboard of a strip 1 km wide.
    places = size / 2 + ahead * rng.uniform(-0.3, 0.3, (count, 1)) * size.min()
    places += ahead[:, ::-1] * (1, -1) * rng.uniform(500, 2500, (count, 1))
    places[roams] = rng.uniform(0, size, (roams.sum(), 2))
    side = int(np.sqrt(anchored.sum())) + 1
    berths = 600 * np.column_stack(np.divmod(np.arange(anchored.sum()), side))
    places[anchored] = size / 5 + berths + rng.uniform(-150, 150, berths.shape)
    headings[~in_lane] = rng.uniform(0, 2 * np.pi, (~in_lane).sum())

    # A turn lasts a minute: every 15 minutes by 8 degrees in a lane, and every 5 by 50 elsewhere.
    turning = rng.random((count, seconds // 60 + 1)) < np.where(in_lane, 1 / 15, 1 / 5)[:, None]
    turns = turning * rng.normal(0, np.radians(np.where(in_lane, 8, 50))[:, None], turning.shape)
    courses = np.repeat(turns / 60, 60, axis=1)[:, :seconds].cumsum(axis=1)
    courses += headings[:, None] - courses[:, [HALF_SPAN]]
    knots = np.select([in_lane, roams], [rng.uniform(8, 20, count), rng.uniform(2, 12, count)], 0.1)
    changes = rng.normal(0, 0.002, (count, seconds)).cumsum(axis=1)
    speeds = KNOT * (knots[:, None] * np.exp(changes - changes[:, [HALF_SPAN]])).clip(max=20)
    velocities = speeds[..., None] * np.dstack([np.sin(courses), np.cos(courses)])
    paths = velocities.cumsum(axis=1)
    return paths + (places - paths[:, HALF_SPAN])[:, None], velocities


def _imaged(path: np.ndarray) -> np.ndarray:
    """At the range and time of its closest approach."""
    times, orbit = np.arange(-10, 40, 0.001), RADIUS + ALTITUDE
    known = np.arange(len(path)) - HALF_SPAN
    across, along = (np.interp(times, known, one) for one in path.T)
    rate, angles = ORBIT_SPEED / orbit, (NEAR_RANGE + across) / RADIUS
    closest = (np.cos(angles) * np.cos(along / RADIUS - rate * times)).argmax()
    return np.array([across[closest], rate * times[closest] * RADIUS])


def _reports(
    rng: np.random.Generator,
    swath: Swath,
    mmsi: int,
    length: float,
    path: np.ndarray,
    velocities: np.ndarray,
) -> list[str]:
    """Every 10 to 180 s, and 30% are lost. A third of the ships go quiet for 5 to 20 minutes."""
    step = rng.choice([10, 60, 180], p=(0.2, 0.5, 0.3))
    times = np.arange(rng.integers(step), len(path), step)
    quiet = rng.uniform(300, 1200) * (rng.random() < 1 / 3)
    since = times - HALF_SPAN + rng.uniform(0, quiet)  # the gap holds the scene's time
    times = times[(rng.random(len(times)) > 0.3) & ~((since > 0) & (since < quiet))]
    speeds = np.hypot(*velocities[times].T)
    antennas = path[times] + velocities[times] / speeds[:, None] * length * rng.uniform(-0.4, 0.4)
    places = swath.degrees(antennas + rng.normal(0, 8, antennas.shape))
    steps = swath.degrees(path[times] + velocities[times]) - swath.degrees(path[times])
    courses = np.degrees(np.arctan2(steps[:, 0] * np.cos(np.radians(places[:, 1])), steps[:, 1]))
    courses = (courses + rng.normal(0, 1.5, len(times))) % 360
    knots = abs(speeds / KNOT + rng.normal(0, 0.15, len(times)))
    unknown = rng.random(len(times)) < 0.02
    knots[unknown], courses[unknown] = 102.3, 360
    stamps = np.datetime64(int(START) - HALF_SPAN, 's') + times + rng.integers(-1, 3, len(times))
    told = round(length) * (rng.random() > UNSIZED)
    return [
        f'{mmsi},{stamp},{north:.5f},{east:.5f},{speed:.1f},{course:.1f},{told}'
        for stamp, (east, north), speed, course in zip(stamps, places, knots, courses, strict=True)
    ]
