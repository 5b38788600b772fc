"""A ship as a cloud of scatterers, and the label that its echo would get."""

from typing import NamedTuple

import numpy as np
import shapely

from mmorbit.ops.motion import zoom as factor_within
from mmorbit.ops.outlines import MIN_VISIBLE_SHARE
from mmorbit.ops.rotated import RECTANGLE, echo_of
from mmorbit.structures import Instances
from mmorbit.synthetic.harbours.radar import Radar

OUTLINE = np.array([(-5, -3), (-4, -5), (3, -5), (5, -2), (5, 2), (3, 5), (-4, 5), (-5, 3)]) / 10
LABEL_MARGIN = 0.9, 0.08  # of an upright box: pixels, and a share of the width
MIN_SCATTERERS, SMEARED_COPIES = 24, 6


class Hull(NamedTuple):
    """`heading` is a unit vector. `power` is its echo's mean, once the radar has spread it."""

    centre: np.ndarray
    heading: np.ndarray
    length: float
    width: float
    power: float
    moving: bool = False

    def placed(self, shares: np.ndarray, blur: float = 0) -> np.ndarray:
        """From shares of its length and width, about its centre, to the image's pixels."""
        (x, y), sides = self.heading, np.hypot((self.length, self.width), blur)
        return np.asarray(self.centre + shares * sides @ np.array([(x, y), (-y, x)]))


def add_echoes(power: np.ndarray, hull: Hull, radar: Radar) -> None:
    count = max(int(1.5 * hull.length * hull.width), MIN_SCATTERERS)
    along, across = np.random.uniform(-0.5, 0.5, (2, count))
    weights, heights = _structure(along, across, hull)
    bow = np.random.uniform(0.03, 0.25)
    across *= np.sqrt(np.minimum((0.52 - along) / bow, 1))
    places = hull.placed(np.column_stack([along, across])) + np.outer(heights, radar.layover)
    area = max(hull.length, radar.resolution) * max(hull.width, radar.resolution)
    weights *= hull.power * area / weights.sum()
    if np.random.random() < 0.3:  # a corner that faces the radar
        weights[weights.argmax()] += hull.power * factor_within((10, 300))
    places += np.random.laplace(0, hull.width * np.random.uniform(0, 0.07), places.shape)
    if hull.moving:  # rolling scatterers are out of focus along the azimuth
        places, blurred = np.tile(places, (SMEARED_COPIES + 1, 1)), SMEARED_COPIES * count
        reach = factor_within((8, 50)) / radar.spacing**0.8
        places[count:, radar.azimuth] += reach * np.random.laplace(size=blurred)
        share = factor_within((0.03, 1)) / SMEARED_COPIES
        weights = np.r_[weights, np.tile(share * weights, SMEARED_COPIES)]
    inside = ((places >= 0) & (places < len(power))).all(axis=1)
    columns, rows = places[inside].astype(int).T
    np.add.at(power, (rows, columns), weights[inside].astype(power.dtype))


def _structure(along: np.ndarray, across: np.ndarray, hull: Hull) -> tuple[np.ndarray, np.ndarray]:
    """The power and height of each scatterer: a deck, its sides, hatches and a superstructure."""
    sided, hatched, piped, housed = np.random.random(4) < (0.6, 0.5, 0.25, 0.75)
    weights = np.interp(along, np.linspace(-0.5, 0.5, 8), np.random.lognormal(0, 0.6, 8))
    heights = np.zeros(len(along))
    if sided:
        weights += (across > 0.3) * factor_within((1, 10)) * (side := np.random.random())
        weights += (across < -0.3) * factor_within((1, 10)) * (1 - side)
    if hatched:
        weights += (along * np.random.randint(4, 14) % 1 < 0.3) * factor_within((1, 12))
    if piped:
        weights += (abs(across) < 0.12) * factor_within((1, 8))
    if housed:
        house = abs(along - np.random.choice([-0.4, -0.4, -0.3, 0, 0.3])) < 0.08
        weights += house * weights.mean() * factor_within((1, 10))
        heights += house * np.random.random(len(along)) * hull.width * np.random.uniform(0, 0.7)
    cells = np.column_stack([along * hull.length, across * hull.width]) / factor_within((1.5, 5))
    fittings = np.random.lognormal(0, np.random.uniform(0.3, 1.5), (61, 13))
    weights *= fittings[*(np.floor(cells).astype(int) % fittings.shape).T]
    return weights * np.random.lognormal(0, np.random.uniform(0.5, 1.7), len(along)), heights


def labels_of(hulls: list[Hull], radar: Radar, side: int) -> Instances:
    """Upright boxes, and the rotated ones as outlines, of those that the square shows enough of."""
    frame, blur = shapely.box(0, 0, side, side), 2 * radar.resolution
    drawn = shapely.polygons(np.reshape([one.placed(OUTLINE, blur) for one in hulls], (-1, 8, 2)))
    grown = (echo_of(sides := (one.length, one.width), radar.resolution) / sides for one in hulls)
    corners = [one.placed(RECTANGLE * factors) for one, factors in zip(hulls, grown, strict=True)]
    rotated = shapely.polygons(np.reshape(corners, (-1, 4, 2)))
    kept = shapely.area(drawn & frame) > MIN_VISIBLE_SHARE * shapely.area(drawn)
    margins = LABEL_MARGIN[0] + LABEL_MARGIN[1] * np.array([one.width for one in hulls])[kept]
    boxes = shapely.bounds(drawn[kept] & frame) + np.outer(margins, [-1, -1, 1, 1])
    nothing = np.zeros(kept.sum(), int)
    return Instances(
        boxes.clip(0, side), nothing, outlines=rotated[kept] & frame, crowds=nothing.astype(bool)
    )
