"""A spacecraft's pictures from all viewpoints."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from mmorbit.synthetic.spacecraft.craft import Craft, unit
from mmorbit.synthetic.spacecraft.optics import backdrop
from mmorbit.synthetic.spacecraft.optics.camera import VIEWPOINTS, axes_towards, place_camera
from mmorbit.synthetic.spacecraft.optics.exposure import expose
from mmorbit.synthetic.spacecraft.optics.sensor import record
from mmorbit.synthetic.spacecraft.optics.shading import Light
from mmorbit.synthetic.spacecraft.optics.tracing import Tracer
from mmorbit.synthetic.spacecraft.settings import Settings

MAX_GAIN = 8


class Photograph(NamedTuple):
    """`parts` has the number of the part that each pixel shows."""

    picture: Image.Image
    parts: np.ndarray


def photograph(
    craft: Craft, views: int, settings: Settings, rng: np.random.Generator
) -> Iterator[Photograph]:
    """Each round of 14 viewpoints has a new attitude. The two sun geometries alternate."""
    tracer = Tracer(craft)
    for view in range(views):
        if view % len(VIEWPOINTS) == 0:
            attitude = axes_towards(unit(rng.normal(size=3)), rng.normal(size=3))
            first_sun = rng.integers(2)
        viewpoint = VIEWPOINTS[view % len(VIEWPOINTS)] @ attitude
        camera = place_camera(craft.corners.reshape(-1, 3), viewpoint, settings, rng)
        angle = np.radians(rng.uniform(*settings.sun_angles[(first_sun + view) % 2]))
        aside = unit(np.cross(viewpoint, rng.normal(size=3)))
        skylight = np.exp(rng.uniform(*np.log(settings.skylight)))
        light = Light(
            sun=np.cos(angle) * viewpoint + np.sin(angle) * aside,
            planet=unit(rng.normal(size=3)),
            skylight=skylight * np.array([0.75, 0.87, 1]) ** rng.uniform(-0.3, 1.5),
        )
        seen = expose(tracer, camera, light)
        brightness = seen.light[seen.covers > 0].max(axis=1)
        level = float(np.percentile(brightness, 90)) if len(brightness) else 1
        gain = rng.uniform(*settings.exposure) / max(level, 1 / MAX_GAIN)
        scenery = backdrop.planet if rng.random() < settings.planet_share else backdrop.stars
        behind = scenery(settings.size, rng) * (1 - seen.covers[..., None])
        yield Photograph(record(gain * seen.light + behind, settings, rng), seen.parts(craft.parts))
