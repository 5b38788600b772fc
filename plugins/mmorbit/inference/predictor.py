"""From an image of any size to its detections."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from mmorbit.errors import MMOrbitError
from mmorbit.inference.contrast import weighed_by_contrast
from mmorbit.inference.detections import Detection, detections_of
from mmorbit.inference.measuring import measured
from mmorbit.inference.multi_scale import LEAST_VOTE, find_at_scales
from mmorbit.inference.regions import Area, Region, search_area
from mmorbit.inference.scaling import SHIPS, is_square, unzoomed, with_longer, zooms_for
from mmorbit.inference.scanning import Network, Watcher, scan
from mmorbit.inference.scene import Scene
from mmorbit.inference.skipping import NEAR_MISS, skipping_water
from mmorbit.inference.zooming import Zoom
from mmorbit.io.naming import polarisations_in
from mmorbit.io.product import MAX_PICTURE_PIXELS
from mmorbit.io.radiometry import UNITS
from mmorbit.io.readers import open_product
from mmorbit.io.readers.dual_pol import open_dual_pol
from mmorbit.maritime.coast import Coast
from mmorbit.model_file.portable import ModelDescription
from mmorbit.ops.cropping import widened
from mmorbit.ops.tiling import longer_side
from mmorbit.ops.votes import LIKELY
from mmorbit.structures import Instances, LabelledImage, Window, centres_of

SCALES = (1 / 8, 8)
MIN_SIDE = 256  # of the windows that a crowd is cut into
MIN_NETWORK_ZOOM = 0.5  # below it, a network's own resizing would skip pixels
RANGES = {
    'score_thr': (0, 1),
    'scale': SCALES,
    'shore_buffer': (0, 100_000),
    'min_length': (0, math.inf),
    'max_length': (0, math.inf),
}
IN_METRES = ('shore_buffer', 'min_length', 'max_length')


@dataclass(frozen=True)
class Settings:
    """`mmorbit predict`'s options; docs/predict.md explains them."""

    score_thr: float | None = None
    scale: float | None = None
    units: str | None = None
    band: str | None = None
    aoi: str | Path | None = None
    exclude: str | Path | None = None
    shore_buffer: float = 0
    min_length: float | None = None
    max_length: float | None = None
    keep_land: bool = False

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise MMOrbitError(f'{option(name)} is {value}. Give {low:g} to {high:g}.')
        if self.units not in (None, 'optical', *UNITS):
            raise MMOrbitError(f'--units is {self.units}. Give {", ".join(UNITS)} or optical.')
        if self.shore_buffer and not self.exclude:
            raise MMOrbitError('--shore-buffer widens an excluded area. Add --exclude.')
        for path in filter(None, (self.aoi, self.exclude)):
            if not Path(path).is_file():
                raise MMOrbitError(f'No file at {path}. Check the path.')


@dataclass(frozen=True)
class Search:
    """What was `found` in an `area`, and how many more were dropped for being `on_land`."""

    found: list[Detection]
    area: Area
    on_land: int = 0


def unwatched(*_: object) -> None:
    pass


class Predictor:
    """Tiling, merging and measuring over a `backend`, which finds the targets in one window."""

    backend: Callable[..., Instances]

    def __init__(self, description: ModelDescription, settings: Settings) -> None:
        self.description, self.settings, self.classes = description, settings, description.classes
        self.threshold = description.threshold if settings.score_thr is None else settings.score_thr
        self.preprocess = description.preprocess
        self.finds_ships = all(map(SHIPS.search, self.classes))  # an aircraft may be on land
        fast = self.preprocess.one_channel and self.preprocess.scale
        self.skips_water = bool(fast) and self.finds_ships
        # Where each polarisation is a file, the model's own is chosen as it is among bands.
        learnt = self.preprocess.rule and self.preprocess.rule.band
        self.band = settings.band or (learnt if learnt and polarisations_in(learnt) else None)
        paths = (settings.aoi, settings.exclude)
        self.aoi, self.exclude = (Region(Path(path)) if path else None for path in paths)

    def __call__(self, image: str | Path | np.ndarray) -> list[Detection]:
        name = 'The array' if isinstance(image, np.ndarray) else str(image)
        with self.open(image, name) as scene:
            found = self.detect(scene)
        for note in self.notes(scene):
            warnings.warn(note, stacklevel=2)
        return found

    @property
    def least_score(self) -> float:
        """The backend's threshold. What scores under the user's only shows where to look again."""
        return min(self._least_at_one_scale, LEAST_VOTE if self.description.scales else 1)

    @property
    def _least_at_one_scale(self) -> float:
        if self.description.zooms_in:
            return min(self.threshold, LIKELY)
        return self.threshold * (NEAR_MISS if self.skips_water else 1)

    def notes(self, scene: Scene) -> list[str]:
        """What its user should know of a scene's result."""
        told = [f'{scene.name} {note}' for note in scene.product.notes]
        return told + [self.crowding(scene)] * scene.crowded

    def crowding(self, scene: Scene) -> str:
        return (
            f'{scene.name} may hold more targets: the model gives at most '
            f'{self.description.max_per_img} for a window. Raise --score-thr or --scale.'
        )

    @contextmanager
    def open(
        self, image: str | Path | np.ndarray, name: str, upright: bool = True
    ) -> Iterator[Scene]:
        rule = self.preprocess.rule
        with (
            open_dual_pol(image, upright)
            if rule and rule.takes_two_bands and not self.band
            else open_product(image, self.band, upright=upright)
        ) as product:
            yield Scene(name, product, self.preprocess, self.settings.units, self.settings.band)

    def detect(self, scene: Scene, watch: Watcher = unwatched) -> list[Detection]:
        return self.search(scene, watch).found

    def search(self, scene: Scene, watch: Watcher = unwatched) -> Search:
        settings, place = self.settings, scene.georeference
        if not place and (given := [name for name in IN_METRES if getattr(settings, name)]):
            raise MMOrbitError(
                f'{scene.name} is not georeferenced, and {option(given[0])} is in metres.'
            )
        area = search_area(scene, self.aoi, self.exclude, settings.shore_buffer)
        coast = Coast(place) if place and self.finds_ships else None
        if coast and not settings.keep_land:
            area = replace(area, land=coast.dry)
            if coast.is_all_dry:
                scene.note('is all land, so none of it was searched. --keep-land searches it.')
        shortest, longest = settings.min_length or 0, settings.max_length or math.inf
        sized = measured(
            detections_of(self.find(scene, area, watch), self.classes),
            scene,
            self.description.echoes,
        )
        found = [one for one in sized if shortest <= (one.length or 0) <= longest]
        if coast and found:
            zones, distances = coast.zones(
                np.array([(one.longitude, one.latitude) for one in found])
            )
            found = [
                replace(one, zone=str(zone), shore_distance=round(distance))
                for one, zone, distance in zip(found, zones, distances, strict=True)
            ]
        kept = [one for one in found if settings.keep_land or one.zone != 'land']
        return Search(kept, area, len(found) - len(kept))

    def find_in(self, image: LabelledImage) -> Instances:
        """Those to score against the image's labels."""
        with self.open(Path(image.file), image.file, image.upright) as scene:
            whole = image.extent == scene.extent
            return self.find(scene, Area(None if whole else np.array([shapely.box(*image.extent)])))

    def find(self, scene: Scene, area: Area, watch: Watcher = unwatched) -> Instances:
        """Those centred in `area`, the best first."""
        zooms, fixed = zooms_for(scene, self.preprocess, self.classes, self.settings.scale)
        found = self._find_at(scene, zooms[0], fixed, area, watch)
        for finer, zoom in pairwise(zooms):
            found = with_longer(found, self._find_at(scene, zoom, True, area, unwatched), finer)
        return found[area.holds(centres_of(found.boxes))].ranked()

    def _find_at(
        self, scene: Scene, zoom: np.ndarray, fixed: bool, area: Area, watch: Watcher
    ) -> Instances:
        """Unless the zoom is `fixed`, a small scene is then framed as in training."""
        if is_square(zoom) and zoom[0] >= MIN_NETWORK_ZOOM:
            return self._search(scene, zoom[0] if fixed else None, area, watch)
        view = scene.resampled(zoom)
        zoom = np.divide(view.extent[2:], scene.extent[2:])

        def watch_view(window: Window, pixels: np.ndarray, count: int) -> None:
            watch(widened(window / np.tile(zoom, 2), 0, scene.extent), pixels, count)

        found = self._search(view, 1 if fixed else None, area.zoomed(zoom), watch_view)
        scene.crowded = view.crowded
        return unzoomed(found, zoom).clipped(scene.extent)

    def _search(self, scene: Scene, scale: float | None, area: Area, watch: Watcher) -> Instances:
        any_size, side = bool(self.preprocess.scale), self._window_side(scene, scale)
        network = self._network_for(side or self.preprocess.side, scene)
        if side:
            found = scan(scene, network, side, any_size, area, watch)
        else:
            watch(scene.extent, pixels := scene.read(scene.extent), 1)
            found = self._in_whole(scene, pixels) if pixels.any() else Instances()
        side = min(filter(None, (side, longer_side(scene.extent))))
        while any_size and scene.crowded and (side := side // 2) >= MIN_SIDE:
            scene.crowded = False
            found = scan(scene, network, side, any_size, area, unwatched)
        return found

    def _in_whole(self, scene: Scene, pixels: np.ndarray) -> Instances:
        def network(view: np.ndarray) -> Instances:
            return self._seen(scene, view, view.shape[:2])

        def look(window: Window, zoom: float) -> Instances:
            x1, y1, x2, y2 = window
            found = self.backend(pixels[y1:y2, x1:x2], (y2 - y1, x2 - x1), zoom=zoom)
            return self._weighed(scene, found[found.scores >= LEAST_VOTE].moved(x1, y1), pixels)

        if self.description.scales and not scene.product.spacing:
            return self._sure(find_at_scales(look, scene.extent, self.description.scales))
        if self.description.zooms_in and self.preprocess.size:
            return self._sure(Zoom(pixels, network, self.preprocess.size).find())
        return self._sure(network(pixels))

    def _seen(self, scene: Scene, image: np.ndarray, *shape: Any, **more: Any) -> Instances:
        found = self.backend(image, *shape, **more)
        return self._weighed(scene, found[found.scores >= self._least_at_one_scale], image)

    def _weighed(self, scene: Scene, found: Instances, image: np.ndarray) -> Instances:
        if len(self._sure(found)) >= (self.description.max_per_img or math.inf):
            scene.crowded = True
        weighs = self.description.weighs_contrast and self.skips_water and not scene.rule.optical
        return weighed_by_contrast(found, image) if weighs else found

    def _sure(self, found: Instances) -> Instances:
        return found[found.scores >= self.threshold]

    def _network_for(self, side: int, scene: Scene) -> Network:
        """It takes windows of this side for the model's own."""
        network, shrinking = partial(self._seen, scene), side / self.preprocess.side

        def look(image: np.ndarray) -> Instances:
            height, width = shape = image.shape[:2]
            if self.preprocess.scale:
                return network(image, shape, zoom=1 / shrinking)
            return network(np.pad(image, ((0, side - height), (0, side - width), (0, 0))), shape)

        if self.skips_water and longer_side(scene.extent) > side and not scene.rule.optical:
            return lambda image: self._sure(skipping_water(look, self.threshold, image))
        return lambda image: self._sure(look(image))

    def _window_side(self, scene: Scene, scale: float | None) -> int | None:
        """In the scene's pixels. None takes the image whole, as the model's training did."""
        model = self.preprocess
        if scale:
            return round(model.side / scale)
        if model.window and (longer_side(scene.extent) > model.window or model.stretches):
            return model.window
        if scene.width * scene.height > MAX_PICTURE_PIXELS:
            raise MMOrbitError(f'{scene.name} is too large to take whole. Pass --scale 1.')
        return None


def option(name: str) -> str:
    return '--' + name.replace('_', '-')
