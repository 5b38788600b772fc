"""A trained model, ready for any image."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import shapely

from mmorbit.errors import MMOrbitError
from mmorbit.fitting.framing import longer_side
from mmorbit.imagery.radiometry import UNITS
from mmorbit.imagery.raster import MOST_PICTURE_PIXELS
from mmorbit.inference.detections import Detection
from mmorbit.inference.measuring import measured
from mmorbit.inference.onnx_network import OnnxNetwork
from mmorbit.inference.regions import Region, search_area
from mmorbit.inference.scanning import Network, Watcher, scan
from mmorbit.inference.scene import Scene, open_imagery
from mmorbit.inference.sources import Source
from mmorbit.stack.requirements import require_stack
from mmorbit.weights.exported import SUFFIX, export_of, prefers_pytorch
from mmorbit.weights.portable import locate_model, read_description

SCALES = (1 / 8, 8)
COARSEST = 4  # times the model's spacing
RANGES = {
    'score_thr': (0, 1),
    'scale': SCALES,
    'shore_buffer': (0, 100_000),
    'min_length': (0, math.inf),
    'max_length': (0, math.inf),
}
IN_METRES = ('shore_buffer', 'min_length', 'max_length')
LOADING = Lock()  # not a detector's own, which could then not be pickled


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


class Detector:
    """`Detector(model, **settings)(image)` gives a list of `Detection`, the best first.

    `model` is a shipped model's name, a run folder, a `model.safetensors` or an exported file.
    `image` is a file, a Sentinel-1 SAFE folder or zip, or an array with colours in OpenCV's order.
    """

    def __init__(self, model: str | Path, **settings: Any) -> None:
        self.settings, self.path = Settings(**settings), locate_model(Path(model))
        self.description, self.exported = read_description(self.path), _export_to_run(self.path)
        self.classes, chosen = self.description.classes, self.settings.score_thr
        self.threshold = self.description.threshold if chosen is None else chosen
        paths = (self.settings.aoi, self.settings.exclude)
        self.aoi, self.exclude = (Region(Path(path)) if path else None for path in paths)

    def __call__(self, image: str | Path | np.ndarray) -> list[Detection]:
        if isinstance(image, np.ndarray):
            with self.open(image, 'The array') as scene:
                return self.detect(scene)
        source = Source(Path(image), self.settings.band)
        with source.file() as file, self.open(file, str(image)) as scene:
            return self.detect(scene)

    def load(self) -> None:
        """Build the network now, and not at the first image."""
        _ = self.network

    @property
    def network(self) -> Callable[..., list[Detection]]:
        with LOADING:  # several threads may ask at once
            return self._network

    @cached_property
    def _network(self) -> Callable[..., list[Detection]]:
        if self.exported:
            return OnnxNetwork(self.exported, self.description, self.threshold)
        require_stack()
        from mmorbit.inference.network import TorchNetwork

        return TorchNetwork(self.path, self.description, self.threshold)

    @contextmanager
    def open(self, image: Path | np.ndarray, name: str) -> Iterator[Scene]:
        with open_imagery(image) as opened:
            yield Scene(name, *opened, self.description, self.settings.units, self.settings.band)

    def detect(self, scene: Scene, watch: Watcher = lambda *_: None) -> list[Detection]:
        settings, place = self.settings, scene.georeference
        if not place and (given := [name for name in IN_METRES if getattr(settings, name)]):
            raise MMOrbitError(
                f'{scene.name} is not georeferenced, and {option(given[0])} is in metres.'
            )
        buffer_pixels = settings.shore_buffer / place.spacing() if place else 0
        area = search_area(scene, self.aoi, self.exclude, buffer_pixels)
        if side := self._window_side(scene):
            any_size = self.description.keeps_scale
            found = scan(scene, self._network_for(side), side, any_size, area, watch)
        else:
            watch(scene.extent, pixels := scene.read(scene.extent), 1)
            found = self.network(pixels, (scene.height, scene.width)) if pixels.any() else []
        inside = [one for one in found if area is None or shapely.intersects_xy(area, *one.centre)]
        shortest, longest = settings.min_length or 0, settings.max_length or math.inf
        sized = measured(sorted(inside, key=lambda one: -one.score), scene)
        return [one for one in sized if shortest <= (one.length or 0) <= longest]

    def _network_for(self, side: int) -> Network:
        """It takes windows of this side for the model's own."""
        model, network = self.description, self.network
        shrinking = side / (model.window or model.input_size)

        def look(image: np.ndarray) -> list[Detection]:
            height, width = shape = image.shape[:2]
            if shrinking > 2:  # the network's own resizing would skip pixels
                from scipy.ndimage import uniform_filter  # slow to import

                image = uniform_filter(image, (int(shrinking) | 1,) * 2 + (1,))
            if model.keeps_scale:
                return network(image, shape, zoom=1 / shrinking)
            return network(np.pad(image, ((0, side - height), (0, side - width), (0, 0))), shape)

        return look

    def _window_side(self, scene: Scene) -> int | None:
        """In the scene's pixels. None takes the image whole, as the model's training did."""
        model, scale = self.description, self.settings.scale
        if not scale and model.spacing and scene.georeference:
            spacing = scene.georeference.spacing()
            if not SCALES[0] <= (scale := spacing / model.spacing) <= COARSEST:
                raise MMOrbitError(
                    f"{scene.name} has pixels of {spacing:.3g} m, too far from the model's "
                    f'{model.spacing:.3g} m for its targets to show. Pass --scale to try anyway.'
                )
        if scale:
            return round((model.window or model.input_size) / scale)
        if model.window and (longer_side(scene.extent) > model.window or model.stretches):
            return model.window
        if scene.width * scene.height > MOST_PICTURE_PIXELS:
            raise MMOrbitError(f'{scene.name} is too large to take whole. Pass --scale 1.')
        return None


def _export_to_run(model: Path) -> Path | None:
    """None leaves the model to PyTorch."""
    if model.suffix == SUFFIX:
        return model
    return None if prefers_pytorch() else export_of(model)


def option(name: str) -> str:
    return '--' + name.replace('_', '-')
