"""A spacecraft's pictures, from all viewpoints or along an approach."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from mmorbit.synthetic.spacecraft.craft import Craft, unit
from mmorbit.synthetic.spacecraft.optics import backdrop
from mmorbit.synthetic.spacecraft.optics.approach import cameras_along
from mmorbit.synthetic.spacecraft.optics.camera import (
    VIEWPOINTS,
    Camera,
    axes_towards,
    place_camera,
)
from mmorbit.synthetic.spacecraft.optics.exposure import Exposure, expose
from mmorbit.synthetic.spacecraft.optics.sensor import record
from mmorbit.synthetic.spacecraft.optics.shading import Light
from mmorbit.synthetic.spacecraft.optics.tracing import Tracer
from mmorbit.synthetic.spacecraft.optics.vistas import vista
from mmorbit.synthetic.spacecraft.settings import ApproachSettings, Range, Settings, WideSettings

MAX_GAIN = 8
DRIFT = 0.5  # of the backdrop during an approach, in sides of the picture


class Photograph(NamedTuple):
    """`parts` has the number of the part that each pixel shows, and `depth` is as `Exposure`'s."""

    picture: Image.Image
    parts: np.ndarray
    depth: np.ndarray
    camera: Camera


def photograph(
    craft: Craft, views: int, settings: Settings, rng: np.random.Generator
) -> Iterator[Photograph]:
    tracer = Tracer(craft)
    if isinstance(settings, ApproachSettings):
        return _approach(tracer, views, settings, rng)
    return _survey(tracer, views, settings, rng)


def _survey(
    tracer: Tracer, views: int, settings: Settings, rng: np.random.Generator
) -> Iterator[Photograph]:
    """Each round of 14 viewpoints has a new attitude. The two sun geometries alternate."""
    craft = tracer.craft
    for view in range(views):
        if view % len(VIEWPOINTS) == 0:
            attitude = axes_towards(unit(rng.normal(size=3)), rng.normal(size=3))
            first_sun = rng.integers(2)
        viewpoint = VIEWPOINTS[view % len(VIEWPOINTS)] @ attitude
        camera = place_camera(craft.corners.reshape(-1, 3), viewpoint, settings, rng)
        light = _light(viewpoint, settings.sun_angles[(first_sun + view) % 2], settings, rng)
        seen = expose(tracer, camera, light)
        lit = _lit(seen, rng.uniform(*settings.exposure), _scenery(settings, rng))
        yield Photograph(record(lit, settings, rng), seen.parts(craft.parts), seen.depth, camera)


def _approach(
    tracer: Tracer, frames: int, settings: ApproachSettings, rng: np.random.Generator
) -> Iterator[Photograph]:
    """One sun, sensor and backdrop serve all the frames."""
    craft, size = tracer.craft, settings.size
    cameras = cameras_along(np.array(settings.waypoints) / craft.unit_length, frames, size, rng)
    light = _light(-cameras[frames // 2].axes[2], settings.sun_angles[0], settings, rng)
    scenery = vista(round((1 + DRIFT) * size), settings.planet_share, rng)
    exposure, blur = rng.uniform(*settings.exposure), rng.uniform(*settings.blur)
    sensor = replace(settings, blur=(blur, blur), read_noise=(1, 1), shot_noise=(2, 2))
    for frame, camera in enumerate(cameras):
        seen, shift = expose(tracer, camera, light), int(DRIFT * size * frame / frames)
        lit = _lit(seen, exposure, scenery[shift : shift + size, shift : shift + size])
        yield Photograph(record(lit, sensor, rng), seen.parts(craft.parts), seen.depth, camera)


def _light(
    viewpoint: np.ndarray, sun_angles: Range, settings: Settings, rng: np.random.Generator
) -> Light:
    angle = np.radians(rng.uniform(*sun_angles))
    aside = unit(np.cross(viewpoint, rng.normal(size=3)))
    skylight = np.exp(rng.uniform(*np.log(settings.skylight)))
    return Light(
        sun=np.cos(angle) * viewpoint + np.sin(angle) * aside,
        planet=unit(rng.normal(size=3)),
        skylight=skylight * np.array([0.75, 0.87, 1]) ** rng.uniform(-0.3, 1.5),
    )


def _lit(seen: Exposure, exposure: float, scenery: np.ndarray) -> np.ndarray:
    brightness = seen.light[seen.covers > 0].max(axis=1)
    level = float(np.percentile(brightness, 90)) if len(brightness) else 1
    gain = exposure / max(level, 1 / MAX_GAIN)
    return gain * seen.light + scenery * (1 - seen.covers[..., None])


def _scenery(settings: Settings, rng: np.random.Generator) -> np.ndarray:
    if isinstance(settings, WideSettings):
        return vista(settings.size, settings.planet_share, rng)
    scenery = backdrop.planet if rng.random() < settings.planet_share else backdrop.stars
    return scenery(settings.size, rng)
