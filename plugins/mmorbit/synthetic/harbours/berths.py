"""Where ships lie: along quays, bow to the shore, in rafts, and swinging at anchor."""

from collections.abc import Iterator

import cv2
import numpy as np

from mmorbit.ops.motion import zoom as factor_within
from mmorbit.ops.rotated import RECTANGLE
from mmorbit.synthetic.harbours.hulls import Hull
from mmorbit.synthetic.harbours.radar import Radar

LENGTHS = (30, 300)  # metres
MIN_LENGTHS, MAX_LENGTH = {True: 2.5, False: 11}, 400  # pixels, by whether the radar is coarse
POWERS = {True: (11, 1500), False: (40, 1200)}  # over the water
MIN_MOORED_POWER = 120
FIXTURES = (0.03, 0.4)  # shares of the quays
FOOTPRINT = np.array([(x, y) for x in np.linspace(-0.45, 0.45, 7) for y in (-0.25, 0.25)])
LAND, SHIP = 1, 2


class Berths:
    """`quays` are the straight stretches of `land`'s shore, as their two ends."""

    def __init__(self, land: np.ndarray, radar: Radar) -> None:
        self.taken, self.radar = land.copy(), radar
        self.hulls: list[Hull] = []
        self.usual_length, self.usual_power = map(factor_within, (LENGTHS, POWERS[radar.coarse]))
        contours = cv2.findContours(land, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        rings = [cv2.approxPolyDP(one, 2, True)[:, 0] + 0.5 for one in contours]
        ends = [np.stack([ring, np.roll(ring, 1, 0)], 1) for ring in rings if len(ring) > 1]
        quays = np.concatenate([np.zeros((0, 2, 2)), *ends])
        self.quays = quays[(abs(quays.mean(axis=1) - len(land) / 2) < len(land) / 2 - 2).all(1)]

    def moor(self) -> None:
        lengths = np.linalg.norm(self.quays[:, 1] - self.quays[:, 0], axis=1)
        if not lengths.any():
            return
        count = np.random.poisson(lengths.sum() * factor_within((0.004, 0.035)))
        for number in np.random.choice(len(lengths), count, p=lengths / lengths.sum()):
            first, last = self.quays[number]
            along = (last - first) / lengths[number]
            place, hull = first + np.random.random() * (last - first), self._hull(along)
            hull = hull._replace(power=max(hull.power, MIN_MOORED_POWER))
            seaward = np.array([along[1], -along[0]])
            gap = np.random.choice([0, 0, 0.3, 1.5]) * np.random.random() * hull.width
            if hull.length < 50 and np.random.random() < 0.2:
                heading = _unit(np.arctan2(*seaward[::-1]) + np.random.normal(0, 0.4))
                hull = hull._replace(centre=place + heading * hull.length / 2, heading=heading)
                self._raft(hull, along, np.random.randint(1, 8))
            else:
                hull = hull._replace(centre=place + seaward * (hull.width / 2 + gap))
                self._raft(hull, seaward, np.random.choice([1, 2, 3], p=(0.75, 0.18, 0.07)))

    def anchor(self) -> None:
        """Some in a crowd that the current lines up, and some anywhere."""
        side, current = len(self.taken), np.random.uniform(0, 2 * np.pi)
        middle, spread = np.random.uniform(0, side, 2), side * np.random.uniform(0.1, 0.4)
        crowd = int(factor_within((8, 90))) * (np.random.random() < 0.3)
        for number in range(crowd + int(factor_within((2, 30)))):
            if number < crowd:
                hull = self._hull(_unit(np.random.normal(current, 0.2)))
                hull = hull._replace(centre=np.random.normal(middle, spread))
            else:
                hull = self._hull(_unit(np.random.uniform(0, 2 * np.pi)))
                moving = np.random.random() < 0.4
                hull = hull._replace(centre=np.random.uniform(0, side, 2), moving=moving)
            count = 1 + np.random.randint(3) * (number < crowd and np.random.random() < 0.2)
            self._raft(hull, hull.heading[::-1] * (-1, 1), count, clearance=hull.width + 4)

    def ashore(self) -> Iterator[Hull]:
        """Things as long and bright as ships, well inland: only the water tells them apart."""
        inland = cv2.distanceTransform(self.taken, cv2.DIST_L1, 3)
        for x, y in np.random.randint(len(inland), size=(int(factor_within((2, 40))), 2)):
            hull = self._hull(_unit(np.random.uniform(0, 2 * np.pi)))
            if inland[y, x] > hull.length / 2 + hull.width + 6:
                yield hull._replace(centre=np.array([x, y]))

    def fixtures(self) -> Iterator[Hull]:
        """What stands at a quay and is no ship: cranes, and rows of piles or dolphins."""
        for first, last in self.quays[np.random.random(len(self.quays)) < factor_within(FIXTURES)]:
            along = (last - first) / np.linalg.norm(last - first)
            seaward, power = np.array([along[1], -along[0]]), factor_within(POWERS[False])
            place = first + np.random.random() * (last - first)
            if np.random.random() < 0.4:  # booms reach from the land over the berth
                length, width = factor_within((25, 70)), factor_within((3, 12))
                step, reach = along * factor_within((20, 80)), np.random.uniform(-0.4, 0.2) * length
            else:
                width = factor_within((2, 10))
                length, reach = width * factor_within((1, 1.8)), factor_within((5, 100))
                step = (along, seaward)[np.random.randint(2)] * (length + factor_within((3, 40)))
            for number in range(np.random.randint(2, 9)):
                centre = place + (reach * seaward + number * step) / self.radar.spacing
                long, wide = np.divide((length, width), self.radar.spacing)
                yield Hull(centre, seaward, long, wide, power * np.random.lognormal(0, 0.7))

    def _hull(self, heading: np.ndarray) -> Hull:
        coarse, usual = self.radar.coarse, np.random.random(2) < 0.7
        metres = self.usual_length * np.random.lognormal(0, 0.25)
        length = (metres if usual[0] else factor_within(LENGTHS)) / self.radar.spacing
        length = np.clip(length, MIN_LENGTHS[coarse] * np.random.uniform(1, 1.4), MAX_LENGTH)
        power = self.usual_power * np.random.lognormal(0, 0.5)
        power = max(power if usual[1] else factor_within(POWERS[coarse]), POWERS[coarse][0])
        slender = np.random.uniform(4.5, 7.5) * min(length * self.radar.spacing / 100, 1) ** 0.3
        return Hull(
            np.zeros(2), heading * np.random.choice([-1, 1]), length, length / slender, power
        )

    def _raft(self, hull: Hull, abeam: np.ndarray, count: int, clearance: float = 0) -> None:
        """Up to `count` side by side, unless the radar could not part them."""
        for _ in range(count if hull.width > 1.3 * self.radar.resolution else 1):
            places = hull.placed(FOOTPRINT, 2 * clearance).astype(int)
            columns, rows = places[((places >= 0) & (places < len(self.taken))).all(axis=1)].T
            under = self.taken[rows, columns]
            if not len(under) or (under == SHIP).any() or (under == LAND).mean() > 0.15:
                return
            self.hulls.append(hull)
            corners = hull.placed(RECTANGLE, 3 * self.radar.resolution * (count == 1)) - 0.5
            cv2.fillConvexPoly(self.taken, corners.round().astype(np.int32), SHIP)
            step = abeam * (hull.width * np.random.uniform(1.05, 1.4) + 1)
            hull, clearance = (
                hull._replace(
                    centre=hull.centre
                    + step
                    + hull.heading * np.random.normal(0, 0.08 * hull.length),
                    length=hull.length * np.random.lognormal(0, 0.12),
                    power=hull.power * np.random.lognormal(0, 0.4),
                ),
                0,
            )


def _unit(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle)])
