"""The ground around a scene, as a plane in metres."""

from functools import partial

import numpy as np
import shapely

from mmorbit.io import vectors
from mmorbit.io.georeference import ECCENTRICITY_SQUARED, EQUATOR_RADIUS, Georeference, grid_over
from mmorbit.io.vectors import Vectors

MEAN_RADIUS = 6_371_000
MIN_DEGREE = 110_000  # metres of latitude
SPARE = 0.02  # of a scene's extent; its edges bend between the points that are placed


def ground(place: Georeference, degrees: np.ndarray) -> np.ndarray:
    """Metres east and north of a scene's centre, in the stereographic projection."""
    meridian, parallel = np.radians(place.to_world(place.centre)[0])
    longitudes, latitudes = np.radians(degrees).T
    towards, up = np.cos(latitudes) * np.cos(longitudes - meridian), np.sin(latitudes)
    east = np.cos(latitudes) * np.sin(longitudes - meridian)
    north = np.cos(parallel) * up - np.sin(parallel) * towards
    stretch = 2 / (1 + np.sin(parallel) * up + np.cos(parallel) * towards)
    bulge = 1 - ECCENTRICITY_SQUARED * np.sin(parallel) ** 2
    radii = EQUATOR_RADIUS / np.sqrt(bulge) * np.array([1, (1 - ECCENTRICITY_SQUARED) / bulge])
    return np.column_stack([east, north]) * stretch[:, None] * radii


def view_around(place: Georeference, margin: float) -> shapely.Polygon:
    """Longitudes and latitudes that hold the scene, and all within `margin` metres of it."""
    points = place.to_world(grid_over(place.size))
    spare = SPARE * np.ptp(points, axis=0) + margin / MIN_DEGREE
    (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
    south, north = max(south - spare[1], -90), min(north + spare[1], 90)
    reach = spare[0] / np.cos(np.radians(max(-south, north)))
    if east - west + 2 * reach < 180:
        return shapely.box(west - reach, south, east + reach, north)
    return shapely.box(-180, -90 if south < -80 else south, 180, 90 if north > 80 else north)


def on_ground(polygons: Vectors, place: Georeference, margin: float) -> np.ndarray:
    _, shapes = polygons.near(view := view_around(place, margin))
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method='structure', keep_collapsed=False)
    beyond = ~shapely.contains(view, shapes)
    shapes[beyond] = shapely.intersection(shapes[beyond], view)
    parts = shapely.get_parts(shapes)
    parts = vectors.divided(parts[shapely.area(parts) > 0], vectors.STRAIGHT_DEGREES)
    return shapely.transform(parts, partial(ground, place))


def on_globe(degrees: np.ndarray) -> np.ndarray:
    """Metres from the centre of a spherical Earth, for distances between any two places."""
    east, north = np.radians(degrees, dtype=float).T
    return (
        MEAN_RADIUS
        * np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
