"""Between an image's pixels and the map. (0, 0) is the outer corner of the first pixel."""

from typing import Any

import numpy as np

WGS84 = 'EPSG:4326'
EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3


class Georeference:
    """Points are (x, y) rows. Longitudes run on past 180 degrees, so a scene is never torn."""

    def __init__(self, transformer: Any, crs: Any, size: tuple[int, int]) -> None:
        self.transformer, self.crs, self.size = transformer, crs, size
        self.centre = np.array([size]) / 2
        self.longitude = _projected(self._on_map(self.centre), crs, WGS84)[0, 0]

    def to_world(self, pixels: np.ndarray, crs: Any = WGS84) -> np.ndarray:
        """By default, longitudes and latitudes."""
        world = _projected(self._on_map(pixels), self.crs, crs)
        if crs == WGS84:
            world[:, 0] = near(world[:, 0], self.longitude)
        return world

    def to_pixels(self, points: np.ndarray, crs: Any = WGS84) -> np.ndarray:
        east, north = _projected(points, crs, self.crs).T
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


def georeference_of(dataset: Any) -> Georeference | None:
    """From a geotransform or ground control points; None if the dataset has neither."""
    from rasterio.transform import AffineTransformer

    (points, crs), size = dataset.gcps, (dataset.width, dataset.height)
    if dataset.crs and not dataset.transform.is_identity:
        crs, points = dataset.crs, None
    if not crs or not (crs.is_geographic or crs.is_projected):
        return None
    transformer = spline_through(points, crs) if points else AffineTransformer(dataset.transform)
    return Georeference(transformer, crs, size)


def spline_through(points: list[Any], crs: Any) -> Any:
    """GDAL's default, a polynomial, misses Sentinel-1's own control points by many pixels."""
    from rasterio.control import GroundControlPoint
    from rasterio.transform import GCPTransformer

    easts = np.array([point.x for point in points])
    easts = near(easts, easts[0]) if crs.is_geographic else easts
    pairs = zip(points, easts, strict=True)
    return GCPTransformer([GroundControlPoint(p.row, p.col, x, p.y) for p, x in pairs], tps=True)


def near(longitudes: np.ndarray, middle: float) -> np.ndarray:
    return longitudes - 360 * np.round((longitudes - middle) / 360)


def _projected(points: np.ndarray, source: Any, target: Any) -> np.ndarray:
    from rasterio.warp import transform

    return np.column_stack(transform(source, target, points[:, 0], points[:, 1]))
