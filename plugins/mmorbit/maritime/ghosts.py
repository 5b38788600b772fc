"""Azimuth ambiguities: a bright target shows again, faintly, kilometres before and after itself."""

from collections.abc import Callable

import numpy as np

from mmorbit.io.georeference import Georeference
from mmorbit.io.plane import ground
from mmorbit.maritime.viewing import ORBIT_SPEED, Viewing
from mmorbit.ops.cropping import widened
from mmorbit.structures import Window, centres_of

WAVELENGTH = 0.05547  # metres
# Each sub-swath's least and greatest incidence, and its pulses a second.
SUBSWATHS = {'iw': ((29, 36.8, 1717.13), (36, 42, 1451.63), (41.2, 47, 1685.82))}
MIN_CONTRAST = 5  # in amplitude, 14 dB; a ghost is usually over 20 dB under its source
SLACK_ALONG, SLACK_ACROSS = 120, 50  # metres


def find_ghosts(
    boxes: np.ndarray,
    place: Georeference,
    viewing: Viewing,
    amplitudes: Callable[[Window], np.ndarray],
) -> list[bool]:
    """The source is sought in the pixels, since it is as often a town as another detection."""
    centres, extent = centres_of(boxes), (0, 0, *place.size)
    incidences = viewing.incidence(ground(place, place.to_world(centres)))
    to_tracks = np.array([viewing.along, viewing.away]) @ place.metres(centres)

    def peak(centre: np.ndarray, to_track: np.ndarray, nearest: float, farthest: float) -> float:
        first, last = (nearest - SLACK_ALONG, -SLACK_ACROSS), (farthest + SLACK_ALONG, SLACK_ACROSS)
        corners = np.array([first, last, (first[0], last[1]), (last[0], first[1])])
        corners = centre + corners @ np.linalg.inv(to_track).T
        x1, y1, x2, y2 = window = widened([corners.min(axis=0), corners.max(axis=0)], 0, extent)
        if x1 == x2 or y1 == y2:
            return 0
        steps = (np.dstack(np.meshgrid(range(x1, x2), range(y1, y2))) + 0.5 - centre) @ to_track.T
        return amplitudes(window)[((steps >= first) & (steps <= last)).all(axis=2)].max(initial=0)

    ghosts = [False] * len(boxes)
    for number in np.argsort(centres[:, 1]):  # from the top down, while the blocks are cached
        own = amplitudes(widened(boxes[number], 0, extent)).max(initial=0)
        possible = incidences[number] + np.array([-1, 1]) * viewing.incidence_error
        ghosts[number] = any(
            peak(centres[number], to_tracks[number], *np.sort(side * offsets)) > MIN_CONTRAST * own
            for offsets in _offsets(viewing, possible)
            for side in (1, -1)
        )
    return ghosts


def _offsets(viewing: Viewing, incidences: np.ndarray) -> list[np.ndarray]:
    """For each sub-swath between two incidences, the least and most metres from ghost to source."""
    return [
        WAVELENGTH * rate * viewing.slant_range(incidences.clip(least, most)) / (2 * ORBIT_SPEED)
        for least, most, rate in SUBSWATHS.get(viewing.mode, ())
        if incidences[0] <= most and incidences[1] >= least
    ]
