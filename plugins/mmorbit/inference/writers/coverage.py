"""Where on the map a scene lies, and how much of it was searched."""

from typing import Any

import numpy as np
import shapely
from PIL import Image

from mmorbit.inference.predictor import Search
from mmorbit.inference.scene import Scene
from mmorbit.io.vectors import frame_of

CELLS = 256  # a side, at the most


def coverage_of(scene: Scene, search: Search, overview: Image.Image) -> dict[str, Any]:
    """`overview` is black where there is no data, or none was read. Shapes are in WKT."""
    from rasterio import Affine
    from rasterio.features import shapes

    if not (place := scene.georeference):
        return {}
    columns, rows = size = np.minimum(overview.size, CELLS).tolist()
    cell = np.divide(place.size, size)
    area, centres = search.area, (np.indices(size).T.reshape(-1, 2) + 0.5) * cell
    land = np.zeros(len(centres), bool)
    if area.land is not None and not area.land.is_empty:
        land = shapely.intersects_xy(area.land, area.to_plane(centres))
    read = np.asarray(overview.convert('L').resize(size, Image.Resampling.BOX)) > 0
    searched = read & (area.holds(centres) & ~land).reshape(rows, columns)
    patches = shapes(np.uint8(searched), searched, transform=Affine.scale(*cell))
    outline = shapely.MultiPolygon([shapely.geometry.shape(patch) for patch, _ in patches])
    outline = outline.segmentize(max(place.size) / 16)
    km2 = cell.prod() * place.spacing() ** 2 / 1e6
    return {
        'centre': place.to_world(place.centre)[0].tolist(),
        'footprint': shapely.to_wkt(frame_of(place)),
        'searched': shapely.to_wkt(shapely.transform(outline, place.to_world)),
        'searched_km2': round(float(searched.sum() * km2), 3),
        'land_km2': round(float(land.sum() * km2), 3),
        'dropped_on_land': search.on_land,
    }
