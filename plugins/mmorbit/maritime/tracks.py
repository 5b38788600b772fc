"""Where each ship was when the radar passed, and how surely."""

from typing import Any, NamedTuple

import numpy as np

from mmorbit.io.georeference import WGS84, projected
from mmorbit.maritime.viewing import Viewing

MAX_SPEED, AT_REST = 30, 0.25  # m/s
# A velocity wanders as a random walk, of this variance a second: at rest, and by squared speed.
WANDERING_AT_REST, WANDERING = 1e-5, 5e-5
SPEED_ERROR = 0.15  # m/s, of a report
UNKNOWN_SPEED = 5  # m/s, for a lone report that tells none


class Tracks(NamedTuple):
    """Metres, seconds and their variances. `ages` are the times to each ship's nearest report."""

    mmsis: np.ndarray
    points: np.ndarray
    velocities: np.ndarray
    point_variances: np.ndarray
    velocity_variances: np.ndarray
    ages: np.ndarray


def tracks_at(reports: np.ndarray, time: float, plane: Any, viewing: Viewing | None) -> Tracks:
    """From one or more `reports`, by ship and time, on a `plane` in metres."""
    places = np.c_[reports['longitude'], reports['latitude']]
    points = projected(places, WGS84, plane)
    north = points - projected(places - (0, 1e-5), WGS84, plane)
    # Away from its meridian, the plane's north is not the true one.
    courses = np.radians(reports['course']) + np.arctan2(*north.T)
    velocities = reports['speed'][:, None] * np.c_[np.sin(courses), np.cos(courses)]
    velocities[(reports['speed'] < AT_REST) & np.isnan(courses)] = 0
    times = reports['time'] - time
    mmsis, starts = np.unique(reports['mmsi'].astype(int), return_index=True)
    states = []
    for rows in np.split(np.arange(len(reports)), starts[1:]):
        nearest = rows[abs(times[rows]).argmin()]
        elapsed = times[rows] - (viewing.seconds(points[nearest]) if viewing else 0)
        states.append(_state(elapsed, points[rows], velocities[rows]))
    return Tracks(mmsis, *map(np.array, zip(*states, strict=True)))


def _state(times: np.ndarray, points: np.ndarray, velocities: np.ndarray) -> tuple[Any, ...]:
    """At time 0: on the cubic between the reports either side, or by dead reckoning from one."""
    sound = _within_reach(times, points)
    times, points, velocities = times[sound], points[sound], velocities[sound]
    after, nearest = np.searchsorted(times, 0), abs(times).argmin()
    age, error = abs(times[nearest]), SPEED_ERROR
    if np.isnan(velocities[nearest, 0]):
        error = 4 * SPEED_ERROR if np.ptp(times) > 5 else UNKNOWN_SPEED
    if (untold := np.isnan(velocities)).any():
        velocities = np.where(untold, _made_good(times, points), velocities)
    if 0 < after < len(times):
        span, ends = times[after] - times[after - 1], velocities[after - 1 : after + 1]
        share, chord = -times[after - 1] / span, (points[after] - points[after - 1]) / span
        (first, last), rest = ends, 1 - share
        bend = (first - chord) * rest - (last - chord) * share
        point = points[after - 1] + span * share * (chord + rest * bend)
        # Between close reports, the rounding of their times would show in the cubic's slope.
        slack = (chord - (first + last) / 2) * span**2 / (span**2 + 60**2)
        velocity = rest * first + share * last + 6 * share * rest * slack
        unseen = span * share * rest
    else:
        (velocity,) = ends = velocities[[nearest]]
        point, unseen = points[nearest] - times[nearest] * velocity, age
    wandered = unseen * (WANDERING_AT_REST + WANDERING * (ends**2).sum(axis=1).max())
    return (
        point,
        velocity,
        (wandered / 3 + error**2) * unseen**2,
        wandered / len(ends) + error**2,
        age,
    )


def _within_reach(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of most others. A garbled position is not, nor a second ship with the same number."""
    some = slice(None, None, len(times) // 8 + 1)
    apart = np.linalg.norm(points[:, None] - points[some], axis=2)
    reached = (apart < 200 + MAX_SPEED * abs(times[:, None] - times[some])).sum(axis=1)
    return reached > reached.max() / 2


def _made_good(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Velocities from the positions a minute either side."""
    ahead, behind = (
        np.transpose([np.interp(times + step, times, one) for one in (*points.T, times)])
        for step in (60, -60)
    )
    return (ahead - behind)[:, :2] / (ahead - behind)[:, 2:].clip(1)
