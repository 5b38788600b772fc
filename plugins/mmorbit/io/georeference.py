"""Between an image's pixels and the map. (0, 0) is the outer corner of the first pixel."""

from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.io.sidecars import prj_crs, world_transform

WGS84 = 'EPSG:4326'
EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3
MAX_SEA_HEIGHT = 100  # metres over the ellipsoid; the geoid reaches 86
GRID_SIDE = 16  # points at which a sensor's model is worked out


class Georeference:
    """Points are (x, y) rows. Longitudes run on past 180 degrees, so a scene is never torn."""

    def __init__(self, transformer: Any, crs: Any, size: tuple[int, int]) -> None:
        self.transformer, self.crs, self.size = transformer, crs, size
        self.centre = np.array([size]) / 2
        self.longitude = projected(self._on_map(self.centre), crs, WGS84)[0, 0]

    def to_world(self, pixels: np.ndarray, crs: Any = WGS84) -> np.ndarray:
        """By default, longitudes and latitudes."""
        world = projected(self._on_map(pixels), self.crs, crs)
        if crs == WGS84:
            world[:, 0] = near(world[:, 0], self.longitude)
        return world

    def to_pixels(self, points: np.ndarray, crs: Any = WGS84) -> np.ndarray:
        east, north = projected(points, crs, self.crs).T
        if self.crs.is_geographic:
            east = near(east, self._on_map(self.centre)[0, 0])
        rows, columns = self.transformer.rowcol(east, north, op=np.positive)
        return np.column_stack([columns, rows])

    def metres(self, pixels: np.ndarray) -> np.ndarray:
        """At each of `pixels`, the matrix from a step in pixels to metres east and north."""
        here, *beside = (np.radians(self.to_world(pixels + step)) for step in np.eye(3, 2, -1))
        bulge = 1 - ECCENTRICITY_SQUARED * np.sin(here[:, 1]) ** 2
        radii = np.array([np.cos(here[:, 1]), (1 - ECCENTRICITY_SQUARED) / bulge]) / np.sqrt(bulge)
        return ((np.array(beside) - here) * radii.T * EQUATOR_RADIUS).transpose(1, 2, 0)

    def spacing(self) -> float:
        """The side, in metres, of a square as large as the middle pixel."""
        return float(np.sqrt(abs(np.linalg.det(self.metres(self.centre)[0]))))

    def footprint(self) -> np.ndarray:
        """The corners' longitudes and latitudes."""
        return self.to_world(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size)

    def _on_map(self, pixels: np.ndarray) -> np.ndarray:
        return np.column_stack(self.transformer.xy(pixels[:, 1], pixels[:, 0], offset='ul'))


def georeference_of(dataset: Any, file: Path) -> Georeference | None:
    """From a geotransform or world file, RPCs, or ground control points."""
    (points, points_crs), size = dataset.gcps, (dataset.width, dataset.height)
    transform = world_transform(file) if dataset.transform.is_identity else dataset.transform
    # A NITF's corners are rough, and control points with heights are not on the sea.
    rough = dataset.tags().get('NITF_ICORDS') in ('G', 'D')
    if transform and not (rough and dataset.rpcs) and (crs := dataset.crs or prj_crs(file)):
        return on_grid(transform, crs, size)
    if dataset.rpcs and (rough or not points_crs or any(point.z for point in points)):
        return _from_rpcs(dataset.rpcs, size)
    if not points or not _is_on_earth(points_crs):
        return None
    pixels, places = np.hsplit(np.array([(one.col, one.row, one.x, one.y) for one in points]), 2)
    return _spline_through(pixels, places, points_crs, size)


def on_grid(transform: Any, crs: Any, size: tuple[int, int]) -> Georeference | None:
    from rasterio.transform import AffineTransformer

    return Georeference(AffineTransformer(transform), crs, size) if _is_on_earth(crs) else None


def swath_through(pixels: np.ndarray, places: np.ndarray, size: tuple[int, int]) -> Georeference:
    """Through longitudes and latitudes, on a plane: in degrees a swath bends, most near a pole."""
    plane = tangent_plane(places)
    return _spline_through(pixels, projected(places, WGS84, plane), plane, size)


def tangent_plane(places: np.ndarray) -> Any:
    """A CRS in metres, whose origin is amid these longitudes and latitudes."""
    from rasterio import CRS

    east, north = near(places[:, 0], places[0, 0]).mean(), places[:, 1].mean()
    return CRS.from_dict(proj='stere', lon_0=float(east), lat_0=float(north), datum='WGS84')


def grid_over(size: tuple[int, int], side: int = GRID_SIDE) -> np.ndarray:
    """Points row by row, from corner to corner."""
    return np.dstack(np.meshgrid(*np.linspace((0, 0), size, side).T)).reshape(-1, 2)


def _from_rpcs(rpcs: Any, size: tuple[int, int]) -> Georeference:
    """At sea level, if their heights reach it. The polynomials run wild outside the image."""
    from rasterio.transform import RPCTransformer

    is_inland = rpcs.height_off - abs(rpcs.height_scale) > MAX_SEA_HEIGHT
    pixels, height = grid_over(size), rpcs.height_off if is_inland else 0
    with RPCTransformer(rpcs, RPC_HEIGHT=height, RPC_PIXEL_ERROR_THRESHOLD=0.001) as transformer:
        places = np.column_stack(transformer.xy(pixels[:, 1], pixels[:, 0], offset='ul'))
    if not np.isfinite(places).all():
        raise ValueError('its RPCs do not cover it')
    return swath_through(pixels, places, size)


def _spline_through(
    pixels: np.ndarray, places: np.ndarray, crs: Any, size: tuple[int, int]
) -> Georeference:
    """GDAL's default, a polynomial, misses Sentinel-1's own control points by many pixels."""
    from rasterio.control import GroundControlPoint
    from rasterio.transform import GCPTransformer

    easts = near(places[:, 0], places[0, 0]) if crs.is_geographic else places[:, 0]
    rows = np.unique(np.column_stack([pixels[:, ::-1], easts, places[:, 1]]), axis=0)
    if len(np.unique(pixels, axis=0)) < len(rows):
        raise ValueError('its control points give one pixel two places')
    if min(np.linalg.matrix_rank(one - one[0]) for one in (pixels, places)) < 2:
        raise ValueError('its control points lie on one line')
    points = [GroundControlPoint(*row) for row in rows.tolist()]
    return Georeference(GCPTransformer(points, tps=True), crs, size)


def _is_on_earth(crs: Any) -> bool:
    return bool(crs and (crs.is_geographic or crs.is_projected))


def near(longitudes: np.ndarray, middle: float) -> np.ndarray:
    return longitudes - 360 * np.round((longitudes - middle) / 360)


def projected(points: np.ndarray, source: Any, target: Any) -> np.ndarray:
    from rasterio.warp import transform

    return np.column_stack(transform(source, target, points[:, 0], points[:, 1]))
