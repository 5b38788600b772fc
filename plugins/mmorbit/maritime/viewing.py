"""How Sentinel-1 saw a scene, which decides where moving ships and ghosts appear in it."""

import re
from dataclasses import dataclass

import numpy as np

from mmorbit.io.georeference import Georeference, grid_over
from mmorbit.io.plane import MEAN_RADIUS, ground
from mmorbit.io.product import Product
from mmorbit.io.readers.sentinel1 import INCIDENCE, Measurement

SENTINEL1 = re.compile(
    r'(?<![a-z\d])s1[a-d][_-](iw|ew|s\d)|^sentinel-1\S* (iw|ew|s\d)|^(iw|ew)-[vh]{2}'
)
INCLINATION = np.radians(98.18)
ORBIT_SPEED, GROUND_SPEED, EQUATOR_SPEED = 7590, 6780, 465  # m/s
OFF_TRACK = 540e3 / MEAN_RADIUS  # of a swath's middle, to the right of the satellite
WHOLE_SWATH = 240e3  # metres across, at the least


@dataclass(frozen=True)
class Viewing:
    """On the plane around the scene's centre, with x east and y north.

    `along` is the way that the radar flew, and `away` the way that it looked. `incidences` are in
    degrees, at the metres `across` the centre, and may be off by `incidence_error`. `start` is
    how far along the first line lies.
    """

    mode: str
    along: list[float]
    away: list[float]
    across: list[float]
    incidences: list[float]
    incidence_error: float
    start: float
    altitude: float

    def incidence(self, points: np.ndarray) -> np.ndarray:
        return np.interp(points @ self.away, self.across, self.incidences)

    def slant_range(self, incidences: np.ndarray) -> np.ndarray:
        upright = MEAN_RADIUS * np.cos(np.radians(incidences))
        return np.sqrt(upright**2 + self.altitude * (2 * MEAN_RADIUS + self.altitude)) - upright

    def seconds(self, points: np.ndarray) -> np.ndarray:
        """From the scene's start until the radar passed each point."""
        return (points @ self.along - self.start) / GROUND_SPEED

    def shifts(self, points: np.ndarray, velocities: np.ndarray) -> np.ndarray:
        """A ship that recedes is imaged where the radar was earlier, and one that nears later."""
        incidences = self.incidence(points)
        receding = velocities @ self.away * np.sin(np.radians(incidences))
        return np.outer(-receding * self.slant_range(incidences) / ORBIT_SPEED, self.along)


def viewing_of(product: Product, name: str) -> Viewing | None:
    """None for another radar. `name` is that of the product's folder, zip or file."""
    is_measurement = isinstance(product, Measurement)
    names = [name.lower(), *(product.told if isinstance(product, Measurement) else ())]
    named = next(filter(None, map(SENTINEL1.search, names)), None)
    if not (place := product.georeference) or not (named or is_measurement):
        return None
    mode = named[named.lastindex or 0] if named else ''
    frame = ground(place, place.to_world(grid_over(place.size, 2)))
    grid = None
    if isinstance(product, Measurement) and product.dataset.transform.is_identity:
        away, along = (way / np.hypot(*way) for way in place.metres(place.centre)[0].T)
        grid = product.annotated
    elif product.acquired:
        along = _flight_over(place, product.acquired)
        away = np.array([along[1], -along[0]])
    else:
        return None
    if grid:
        frame, error = ground(place, grid.at_sea_level()), 0.3
        order = np.argsort(frame @ away)
        across, incidences = (frame @ away)[order], grid.incidences[order]
    else:
        across, incidences = np.array(INCIDENCE.get(mode, INCIDENCE['']))
        error = 1.5 if np.ptp(frame @ away) > WHOLE_SWATH else 8
    altitude = 700e3 + 26e3 * np.sin(np.radians(place.to_world(place.centre)[0, 1])) ** 2
    ways = (one.tolist() for one in (along, away, across, incidences))
    return Viewing(mode, *ways, error, float((frame @ along).min()), float(altitude))  # type: ignore[call-arg]


def _flight_over(place: Georeference, acquired: str) -> np.ndarray:
    """For a scene that has been put on a map. The orbit runs north at dusk and south at dawn."""
    longitude, degrees = place.to_world(place.centre)[0]
    latitude, ascends = np.radians(degrees), (int(acquired[11:13]) + longitude / 15) % 24 >= 12
    east = np.cos(INCLINATION) + np.sin(latitude) * np.sin(OFF_TRACK)
    east = np.clip(east / np.cos(latitude) / np.cos(OFF_TRACK), -1, 1)
    way = GROUND_SPEED * np.array([east, np.sqrt(1 - east**2) * (1 if ascends else -1)])
    way[0] -= EQUATOR_SPEED * np.cos(latitude)
    return way / np.hypot(*way)
