"""What each pixel of a camera sees of a spacecraft."""

from typing import NamedTuple

import numpy as np

from mmorbit.synthetic.spacecraft.craft import UNLABELLED
from mmorbit.synthetic.spacecraft.optics.camera import Camera
from mmorbit.synthetic.spacecraft.optics.shading import Light, shade
from mmorbit.synthetic.spacecraft.optics.tracing import Tracer

NOTHING = -1
BRIGHTEST_GLINT = 20


class Exposure(NamedTuple):
    """The craft's linear `light`, the share of each pixel that it `covers`, and its triangles.

    A pixel's triangle is the one at which the ray through its centre has lost half its light.
    `depth` is that point's along the camera's axis, or 0.
    """

    light: np.ndarray
    covers: np.ndarray
    triangles: np.ndarray
    depth: np.ndarray

    def parts(self, parts_of_triangles: np.ndarray) -> np.ndarray:
        return np.where(self.triangles == NOTHING, UNLABELLED, parts_of_triangles[self.triangles])


def expose(tracer: Tracer, camera: Camera, light: Light) -> Exposure:
    """Casts a ray through each pixel's centre and, to smooth the edges, through its corners."""
    size, points = camera.size, tracer.craft.corners.reshape(-1, 3)
    all_ahead = camera.depths(points).min() > 0
    seen = camera.project(points) if all_ahead else np.array([(0, 0), (size, size)])
    left, top = np.clip(np.floor(seen.min(axis=0)), 0, size - 1).astype(int)
    right, bottom = np.clip(np.ceil(seen.max(axis=0)) + 1, 1, size).astype(int)
    grid = np.stack(np.meshgrid(np.arange(left, right + 1), np.arange(top, bottom + 1)), axis=-1)
    centres, centre_triangles, depths = _sample(tracer, camera, light, grid[:-1, :-1] + 0.5)
    corners, _, _ = _sample(tracer, camera, light, grid)
    corners = corners[1:] + corners[:-1]

    picture, triangles = np.zeros((size, size, 4), np.float32), np.full((size, size), NOTHING)
    picture[top:bottom, left:right] = centres / 2 + (corners[:, 1:] + corners[:, :-1]) / 8
    triangles[top:bottom, left:right] = centre_triangles
    depth = np.pad(depths, ((top, size - bottom), (left, size - right)))
    return Exposure(picture[..., :3], picture[..., 3], triangles, depth)


def _sample(
    tracer: Tracer, camera: Camera, light: Light, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, directions = camera.rays(pixels.reshape(-1, 2))
    samples, triangles = np.zeros((len(starts), 4), np.float32), np.full(len(starts), NOTHING)
    depths, footprint, shape = np.zeros(len(starts)), 1 / camera.scale, pixels.shape[:2]
    for hits in tracer.layers(starts, directions, footprint):
        colours = shade(tracer, hits, directions[hits.rays], light, footprint)
        samples[hits.rays, :3] += hits.shares[:, None] * np.minimum(colours, BRIGHTEST_GLINT)
        samples[hits.rays, 3] += hits.shares
        first = (hits.through <= 0.5) & (triangles[hits.rays] == NOTHING)
        triangles[hits.rays[first]] = hits.triangles[first]
        depths[hits.rays[first]] = camera.depths(hits.points[first])
    return samples.reshape(*shape, 4), triangles.reshape(shape), depths.reshape(shape)
