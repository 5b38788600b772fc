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
    apart = np.linalg.norm(points[:, None] - points[:: len(points) // 8 + 1], axis=2)
    possible = apart < 200 + MAX_SPEED * abs(times[:, None] - times[:: len(points) // 8 + 1])
    # A garbled position, or a second ship with the same number, is out of reach of the rest.
    sound = possible.sum(axis=1) > possible.sum(axis=1).max() / 2
    times, points, velocities = times[sound], points[sound], velocities[sound]
    after, nearest = np.searchsorted(times, 0), abs(times).argmin()
    errors = np.where(np.isnan(velocities[:, 0]), 4 * SPEED_ERROR, SPEED_ERROR)
    if np.isnan(velocities).any():
        wide = [
            np.interp(times + step, times, one) for step in (60, -60) for one in (*points.T, times)
        ]
        ahead, behind = np.reshape(wide, (2, 3, -1)).mT
        course_made = (ahead - behind)[:, :2] / (ahead - behind)[:, 2:].clip(1)
        velocities = np.where(np.isnan(velocities), course_made, velocities)
        errors = errors if np.ptp(times) > 5 else np.full(len(times), UNKNOWN_SPEED)
    ends = [after - 1, after] if 0 < after < len(times) else [nearest]
    wandering = WANDERING_AT_REST + WANDERING * (velocities[ends] ** 2).sum(axis=1).max()
    age, error = abs(times[nearest]), errors[nearest]
    if ends[1:]:
        span = np.ptp(times[ends])
        share, chord = -times[after - 1] / span, (points[after] - points[after - 1]) / span
        first, last = velocities[ends]
        rest = 1 - share
        bend = (first - chord) * rest - (last - chord) * share
        point = points[after - 1] + span * share * (chord + rest * bend)
        # Between close reports, the rounding of their times would show in the cubic's slope.
        slack = (chord - (first + last) / 2) * span**2 / (span**2 + 60**2)
        velocity = rest * first + share * last + 6 * share * rest * slack
        lever = span * share * rest
        return (
            point,
            velocity,
            wandering * lever**3 / 3 + (error * lever) ** 2,
            wandering * lever / 2 + error**2,
            age,
        )
    point, velocity = points[nearest] - times[nearest] * velocities[nearest], velocities[nearest]
    return (
        point,
        velocity,
        wandering * age**3 / 3 + (error * age) ** 2,
        wandering * age + error**2,
        age,
    )
