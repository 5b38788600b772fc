"""Where in a scene to look."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from mmorbit.errors import MMOrbitError
from mmorbit.inference.scene import Scene
from mmorbit.io import vectors
from mmorbit.io.areas import marked_area
from mmorbit.io.gdal import files_of
from mmorbit.io.georeference import Georeference
from mmorbit.io.plane import ground, on_ground, view_around
from mmorbit.io.readers import IMAGE_SUFFIXES, open_product
from mmorbit.io.vectors import Vectors


@dataclass(frozen=True)
class Area:
    """What is `inside`, and over `buffer` from `outside`: polygons on the plane of `to_plane`.

    They are neither joined nor widened, which for a long coast takes far longer than its length.
    `land` only spares boxes from a search, so that what is found on it can still be counted.
    """

    inside: np.ndarray | None = None
    outside: np.ndarray | None = None
    buffer: float = 0
    to_plane: Callable[[np.ndarray], np.ndarray] = np.asarray
    land: shapely.Geometry | None = None

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        held = np.ones(len(pixels), bool)
        if not len(pixels) or (self.inside is None and self.outside is None):
            return held
        points = shapely.points(self.to_plane(pixels))
        if self.inside is not None:
            held &= _any(self.inside, 'intersects', points)
        if self.outside is not None:
            held &= ~_any(self.outside, 'dwithin', points, self.buffer)
        return held

    def meets(self, boxes: np.ndarray) -> np.ndarray:
        """False for boxes that surely hold none of it."""
        met = np.ones(len(boxes), bool)
        if self.inside is None and self.outside is None and self.land is None:
            return met
        corners = self.to_plane(boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2))
        shapes = shapely.polygons(corners := corners.reshape(-1, 4, 2))
        met &= ~shapely.contains_properly(self.land, shapes)
        if self.inside is not None:
            met &= _any(self.inside, 'intersects', shapes)
        if self.outside is not None:
            met &= ~_any(self.outside, 'contains_properly', shapes)
            centres = corners.mean(axis=1)
            spare = self.buffer - np.linalg.norm(corners - centres[:, None], axis=2).max()
            if spare > 0:
                met &= ~_any(self.outside, 'dwithin', shapely.points(centres), spare)
        return met

    def zoomed(self, zoom: np.ndarray) -> Area:
        """For the pixels of a scene that is resampled by these factors in x and y."""
        return replace(self, to_plane=lambda pixels: self.to_plane(pixels / zoom))


@dataclass(frozen=True)
class Region:
    """The polygons of a vector file, or what a raster marks."""

    path: Path

    @property
    def is_raster(self) -> bool:
        return self.path.suffix.lower() in IMAGE_SUFFIXES

    def files(self) -> list[Path]:
        return files_of(self.path) if self.is_raster else vectors.vector_files(self.path)

    def around(self, scene: Scene, margin: float = 0) -> np.ndarray:
        """As far as `margin` metres outside the scene: on its `ground`, or else in its pixels."""
        if not self.is_raster:
            polygons, place = self._polygons, self._place_of(scene)
            return on_ground(polygons, place, margin)
        with open_product(self.path, palette_ids=True) as mask:
            if own := mask.georeference:
                place = self._place_of(scene)
                area = marked_area(mask, _window_over(view_around(place, margin), own))
            elif (mask.width, mask.height) != (scene.width, scene.height):
                raise MMOrbitError(
                    f'{self.path} is neither georeferenced nor the size of {scene.name}.'
                )
            elif scene.georeference:
                own = place = scene.georeference
                area = marked_area(mask, scene.extent)
            else:
                return shapely.get_parts(marked_area(mask, scene.extent))
        parts = vectors.divided(shapely.get_parts(area), vectors.STRAIGHT_METRES / own.spacing())
        parts = vectors.untorn(shapely.transform(parts, own.to_world)) if len(parts) else parts
        return on_ground(Vectors(parts, []), place, margin)

    @cached_property
    def _polygons(self) -> Vectors:
        shapes = vectors.read_vectors(self.path, properties=False).shapes
        parts = shapely.get_parts(shapely.get_parts(shapes))
        polygons = parts[(shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)]
        if not len(polygons):
            raise MMOrbitError(f'{self.path} has no polygon. Draw the area as one.')
        return Vectors(polygons, [])

    def _place_of(self, scene: Scene) -> Georeference:
        if not scene.georeference:
            raise MMOrbitError(
                f'{scene.name} is not georeferenced, so {self.path} has no place on it.'
            )
        return scene.georeference


def search_area(scene: Scene, aoi: Region | None, exclude: Region | None, buffer: float) -> Area:
    """`buffer` is in metres. A region that misses the scene, or covers it, joins its notes."""
    inside = aoi.around(scene) if aoi else None
    outside = exclude.around(scene, buffer) if exclude else None
    shapely.prepare(inside)
    shapely.prepare(outside)
    area = Area(inside, outside, buffer)
    if place := scene.georeference:
        area = replace(area, to_plane=lambda pixels: ground(place, place.to_world(pixels)))
    if not aoi and not exclude:
        return area
    frame = shapely.box(0.5, 0.5, scene.width - 0.5, scene.height - 0.5)
    frame = shapely.transform(frame.segmentize(frame.length / 64), area.to_plane)
    hint = ' If it should be, check its CRS, and that longitude comes first.' if place else ''
    if aoi and not _any(inside, 'intersects', [frame]).any():
        scene.note(f'is not touched by the area {aoi.path}, so none of it was searched.{hint}')
    if exclude and not _any(outside, 'dwithin', [frame], buffer).any():
        scene.note(f'is not touched by the area {exclude.path}, so none of it is excluded.{hint}')
    elif exclude and _any(outside, 'contains_properly', [frame]).any():
        scene.note(f'is all within the excluded area {exclude.path}, so none of it was searched.')
    return area


def _any(polygons: Any, relation: str, shapes: Any, distance: float | None = None) -> np.ndarray:
    """For each of `shapes`, whether one of `polygons` has this relation to it."""
    _, related = shapely.STRtree(shapes).query(polygons, relation, distance)
    return np.isin(np.arange(len(shapes)), related)


def _window_over(view: shapely.Polygon, place: Georeference) -> tuple[int, int, int, int]:
    from rasterio._err import CPLE_BaseError

    try:
        seen = place.to_pixels(shapely.get_coordinates(view.segmentize(view.length / 256)))
    except CPLE_BaseError:
        seen = np.array([np.inf])
    if not np.isfinite(seen).all():  # the scene lies outside the mask's projection
        return 0, 0, 0, 0
    bounds = np.r_[np.floor(seen.min(axis=0)), np.ceil(seen.max(axis=0))].clip(0, place.size * 2)
    x1, y1, x2, y2 = bounds.astype(int).tolist()
    return x1, y1, x2, y2
