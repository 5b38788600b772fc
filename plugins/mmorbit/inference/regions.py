"""Where in a scene to look."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry import shape

from mmorbit.data.files import read_json
from mmorbit.data.formats.geojson import crs_of
from mmorbit.errors import MMOrbitError
from mmorbit.inference.scene import Scene
from mmorbit.io.georeference import WGS84, Georeference
from mmorbit.io.readers import IMAGE_SUFFIXES, open_product
from mmorbit.ops.outlines import shape_of_mask

EDGE_POINTS = 200  # a straight edge on the map bends in the image
STRIP = 1024  # rows of a mask that are held at once


@dataclass(frozen=True)
class Region:
    """GeoJSON polygons, or the pixels of a raster that are neither 0 nor nodata."""

    path: Path

    def within(self, scene: Scene, margin: float = 0) -> shapely.Geometry:
        """In the scene's pixels, as far as `margin` pixels outside it."""
        frame = shapely.box(*scene.extent).buffer(margin + 1, join_style='mitre')
        frame = frame.segmentize(frame.length / EDGE_POINTS)
        if self.path.suffix.lower() in IMAGE_SUFFIXES:
            return self._of_raster(scene, frame)
        place, (polygons, crs) = self._needed(scene), self._polygons
        views = [view := shapely.transform(frame, lambda points: place.to_world(points, crs))]
        if crs == WGS84:  # GeoJSON's longitudes stop at 180 degrees, and the scene's may not
            views += [translate(view, turn) for turn in (-360, 360)]
        seen = shapely.intersection(polygons[:, None], views)
        seen = shapely.segmentize(seen[shapely.area(seen) > 0], view.length / EDGE_POINTS)
        seen = shapely.transform(seen, lambda points: place.to_pixels(points, crs))
        return shapely.union_all(shapely.make_valid(seen))

    @cached_property
    def _polygons(self) -> tuple[np.ndarray, Any]:
        from rasterio import CRS

        try:
            content = read_json(self.path)
            crs, features = CRS.from_user_input(crs_of(content)), content.get('features', [content])
            geometries = filter(None, (one.get('geometry', one) for one in features))
            shapes = shapely.make_valid(np.array([shape(one) for one in geometries], object))
        except (OSError, ValueError, LookupError, TypeError, AttributeError, ShapelyError) as error:
            raise MMOrbitError(
                f'Cannot read {self.path} as GeoJSON ({error}). Give GeoJSON or a raster.'
            ) from error
        if not shapely.area(shapes).any():
            raise MMOrbitError(f'{self.path} has no polygon. Draw the area as one.')
        if crs.is_geographic and abs(shapely.get_coordinates(shapes)[:, 1]).max() > 90.001:
            raise MMOrbitError(
                f'{self.path} is not in degrees and names no crs. Save it as WGS 84.'
            )
        return shapes, WGS84 if crs.to_string() in (WGS84, 'OGC:CRS84') else crs

    def _of_raster(self, scene: Scene, frame: shapely.Geometry) -> shapely.Geometry:
        with open_product(self.path) as mask:
            bounds = np.array(scene.extent)
            if own := mask.georeference:
                place = self._needed(scene)
                seen = own.to_pixels(place.to_world(shapely.get_coordinates(frame)))
                bounds = np.r_[np.floor(seen.min(axis=0)), np.ceil(seen.max(axis=0))]
            elif (mask.width, mask.height) != (scene.width, scene.height):
                raise MMOrbitError(
                    f'{self.path} is neither georeferenced nor the size of {scene.name}.'
                )
            x1, y1, x2, y2 = bounds.clip(0, (mask.width, mask.height) * 2).astype(int).tolist()
            strips = []
            for top in range(y1, y2 if x2 > x1 else y1, STRIP):
                values = mask.read((x1, top, x2, min(top + STRIP, y2)))
                marked = ((np.nan_to_num(values) != 0) & (values != mask.bands.nodata)).any(axis=2)
                strips.append(translate(shape_of_mask(marked), x1, top))
            area = shapely.union_all(strips)
            if not own or area.is_empty:
                return area
            area = area.segmentize(max(4 * (x2 - x1) / EDGE_POINTS, 1))
            moved = shapely.transform(area, lambda points: place.to_pixels(own.to_world(points)))
            return shapely.make_valid(moved)

    def _needed(self, scene: Scene) -> Georeference:
        if not scene.georeference:
            raise MMOrbitError(
                f'{scene.name} is not georeferenced, so {self.path} has no place on it.'
            )
        return scene.georeference


def search_area(
    scene: Scene, aoi: Region | None, exclude: Region | None, buffer_pixels: float
) -> shapely.Geometry | None:
    """None stands for the whole scene."""
    if not aoi and not exclude:
        return None
    area = aoi.within(scene) if aoi else shapely.box(*scene.extent)
    if exclude:
        area = area.difference(exclude.within(scene, buffer_pixels).buffer(buffer_pixels))
    shapely.prepare(area)
    return area
