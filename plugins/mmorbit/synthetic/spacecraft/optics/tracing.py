"""Follows rays through a spacecraft, and on through whatever is transparent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.synthetic.spacecraft.craft import Craft
from mmorbit.synthetic.spacecraft.optics.textures import Textures

MAX_LAYERS = 16
STEP_PAST = 2e-5  # well above float32's rounding, for a craft from -1 to 1
NEGLIGIBLE = 0.01


class Hits(NamedTuple):
    """One surface for each of `rays`. `through` is the share of light that passes all up to it."""

    rays: np.ndarray
    triangles: np.ndarray
    weights: np.ndarray
    points: np.ndarray
    colours: np.ndarray
    shares: np.ndarray
    through: np.ndarray


class Tracer:
    def __init__(self, craft: Craft) -> None:
        try:
            from embreex.mesh_construction import TriangleMesh
            from embreex.rtcore_scene import EmbreeScene
        except ImportError as error:
            raise MMOrbitError(
                'Rendering needs embreex, which has no wheel for Linux on Arm. Install it, or '
                'render on another machine and pass that folder with --data.'
            ) from error
        self.craft, self.textures, self.scene = craft, Textures(craft), EmbreeScene()
        TriangleMesh(self.scene, craft.corners)

    def layers(
        self, starts: np.ndarray, directions: np.ndarray, footprint: float
    ) -> Iterator[Hits]:
        """The nearest surface on each ray, then the next on those rays that are not yet blocked."""
        rays, through = np.arange(len(starts)), np.ones(len(starts), np.float32)
        for _ in range(MAX_LAYERS):
            found = self.scene.run(starts, directions, output=True)
            hit = np.flatnonzero(found['primID'] >= 0)
            if not len(hit):
                return
            triangles, u, v = found['primID'][hit], found['u'][hit], found['v'][hit]
            weights = np.column_stack([1 - u - v, u, v])
            points = np.einsum('nc,nci->ni', weights, self.craft.corners[triangles])
            colours, opacity = self.textures.look_up(triangles, weights, footprint)
            rays, shares, through = rays[hit], through[hit] * opacity, through[hit] * (1 - opacity)
            yield Hits(rays, triangles, weights, points, colours, shares, through)
            going = through > NEGLIGIBLE
            if not going.any():
                return
            rays, through, directions = rays[going], through[going], directions[hit[going]]
            starts = points[going] + STEP_PAST * directions

    def sunlight(self, points: np.ndarray, sun: np.ndarray, footprint: float) -> np.ndarray:
        """The share of the sun's light that reaches each point."""
        directions, light = np.tile(sun, (len(points), 1)), np.ones(len(points), np.float32)
        if not self.textures.see_through:
            return light * (self.scene.run(points, directions, query='OCCLUDED') < 0)
        for hits in self.layers(points, directions, footprint):
            light[hits.rays] = hits.through
        return light
