"""AIS reports, gathered near some scenes from files of any size."""

import math
import re
from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache

import numpy as np

from mmorbit.maritime.text_files import printable

WINDOW = 1800  # seconds either side of a scene
KNOT = 1852 / 3600
NO_SPEED, NO_COURSE = 102.3, 360
BAD, NO_POSITION, NO_MOTION = 'bad', 'no position', 'no motion'
# Shore stations, aircraft, distress beacons and buoys.
NOT_A_SHIP = re.compile(r'00[2-7]|111[2-7]|97[024]|99')
REPORT = np.dtype(
    [(name, float) for name in ('mmsi', 'time', 'longitude', 'latitude', 'speed', 'course')]
)


@dataclass
class Ship:
    name: str | None = None
    type: str | None = None
    length: float | None = None


class Reports:
    """Those within `WINDOW` of one of the `times`, and inside one of the `bounds`.

    Times are seconds since 1970, and bounds are west, south, east and north.
    """

    def __init__(self, times: Sequence[float], bounds: Sequence[Sequence[float]]) -> None:
        self.times, self.ships = sorted(times), defaultdict[int, Ship](Ship)
        self.first, self.last = math.inf, -math.inf  # of all reports, near or not
        self.counts: Counter[str] = Counter()
        self._values = array('d')
        self._squares = {
            (east % 360, north)
            for box in bounds
            for east in range(math.floor(box[0]), math.floor(box[2]) + 1)
            for north in range(math.floor(box[1]), math.floor(box[3]) + 1)
        }

    def is_timely(self, time: float) -> bool:
        self.first, self.last = min(self.first, time), max(self.last, time)
        return bisect(self.times, time - WINDOW) < bisect(self.times, time + WINDOW)

    def add(
        self, mmsi: int, time: float, longitude: float, latitude: float, knots: float, course: float
    ) -> bool:
        """Whether it is kept. An unknown speed or course is NaN."""
        if (longitude == 181 and not 0 < abs(latitude) <= 90) or latitude == 91:
            self.counts[NO_POSITION] += 1
        elif not (0 < mmsi < 10**9 and -180 <= longitude <= 360 and abs(latitude) <= 90):
            self.counts[BAD] += 1
        elif (math.floor(longitude) % 360, math.floor(latitude)) in self._squares and _is_ship(
            mmsi
        ):
            speed = knots * KNOT if 0 <= knots < NO_SPEED else math.nan
            course = course if 0 <= course < NO_COURSE else math.nan
            self.counts[NO_MOTION] += math.isnan(speed + course)
            self._values.extend((mmsi, time, longitude, latitude, speed, course))
            return True
        return False

    def describe(self, mmsi: int, name: str, kind: str, length: float) -> None:
        """What one report leaves out, another may have told."""
        ship = self.ships[mmsi]
        ship.name = ship.name or _known(name.rstrip('@ '))
        ship.type = ship.type or _type_named(kind)
        ship.length = ship.length or (length if 0 < length < 511 else None)

    def table(self) -> np.ndarray:
        """Of `REPORT`s, by ship and then time, without those that several stations passed on."""
        reports = np.sort(np.frombuffer(self._values, REPORT), order=['mmsi', 'time'])
        keys = reports[['mmsi', 'time']]
        return reports[np.r_[True, keys[1:] != keys[:-1]][: len(reports)]]


@lru_cache(2**12)
def seconds_of(text: str, day_first: bool = False) -> float:
    """From ISO 8601, in UTC unless it says otherwise, or seconds or milliseconds since 1970."""
    text = text.strip().upper().removesuffix('UTC').rstrip().replace(',', '.')
    if re.fullmatch(r'\d{9,10}(\.\d*)?|\d{13}', text):
        return float(text) / (1000 if float(text) > 1e11 else 1)
    if day_first:
        text = re.sub(r'^(\d\d)\D(\d\d)\D(\d{4})', r'\3-\2-\1', text)
    if len(text) < len('20200102T0304'):
        raise ValueError(f'{text!r} is no date with a time of day')
    time = datetime.fromisoformat(text.replace('/', '-'))
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def iso_of(seconds: float) -> str:
    return f'{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}'


@cache
def _is_ship(mmsi: int) -> bool:
    return not NOT_A_SHIP.match(f'{mmsi:09}')


def _known(text: str) -> str | None:
    text = printable(text)
    return None if text.lower() in ('', 'unknown', 'undefined', 'n/a', 'null', 'nan') else text


@cache
def _type_named(kind: str) -> str | None:
    if not (code := re.fullmatch(r'\s*(\d\d?)([.,]0*)?\s*', kind)):
        return _known(kind)
    from pyais.constants import ShipType

    return ShipType(number).name.partition('_')[0] if (number := int(code[1])) >= 20 else None
