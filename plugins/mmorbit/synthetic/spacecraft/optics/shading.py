"""How bright a surface looks under the sun and a planet."""

from dataclasses import dataclass

import numpy as np

from mmorbit.synthetic.spacecraft.craft import dot, flat_normals, unit
from mmorbit.synthetic.spacecraft.optics.tracing import Hits, Tracer

SHADOW_OFFSET = 5e-4  # keeps a surface out of its own shadow
GLASS_REFLECTANCE = 0.03
METAL_SCATTER = 0.35  # real foil and plate are too uneven to be pure mirrors
FACETS = np.random.default_rng(0).normal(size=(4096, 3)).astype(np.float32)
FACETS_PER_LENGTH = (17, 53)


@dataclass(frozen=True)
class Light:
    """Unit vectors towards the `sun` and the `planet`, and the colour of the planet's light."""

    sun: np.ndarray
    planet: np.ndarray
    skylight: np.ndarray


def shade(
    tracer: Tracer, hits: Hits, directions: np.ndarray, light: Light, footprint: float
) -> np.ndarray:
    """Linear colours; white paint that faces the sun gives 1. Both sides of a surface are lit."""
    craft, sun = tracer.craft, light.sun.astype(np.float32)
    finishes = np.array([(m.metallic, m.roughness, m.crinkle) for m in craft.materials], np.float32)
    metallic, roughness, crinkle = finishes[craft.material_numbers[hits.triangles]].T
    facing = flat_normals(craft.corners[hits.triangles])[:, 0]
    facing *= -np.sign(dot(facing, directions))[:, None]
    normals = np.einsum('nc,nci->ni', hits.weights, craft.normals[hits.triangles])
    normals *= np.sign(dot(normals, facing))[:, None]
    foil = np.flatnonzero(crinkle)
    normals[foil] += crinkle[foil, None] * _facets(hits.points[foil])
    normals = unit(normals)

    sunlit = np.maximum(dot(normals, sun), 0) * (dot(facing, sun) > 0)
    lit = np.flatnonzero(sunlit)
    sunlit[lit] *= tracer.sunlight(hits.points[lit] + SHADOW_OFFSET * facing[lit], sun, footprint)

    spread = np.maximum(roughness, 0.15) ** 4
    aligned = dot(normals, unit(sun - directions)) ** 2
    glint = spread / (4 * (1 + aligned * (spread - 1)) ** 2)  # the GGX distribution
    mirrored = directions - 2 * dot(directions, normals)[:, None] * normals
    grazing = (1 - abs(dot(directions, normals))) ** 5 * (1 - roughness)

    def sky(towards: np.ndarray) -> np.ndarray:
        strength = 0.65 + 0.35 * dot(towards, light.planet.astype(np.float32))
        return strength[:, None] * light.skylight.astype(np.float32)

    metallic = metallic[:, None]
    scattered = hits.colours * (1 - (1 - METAL_SCATTER) * metallic)
    reflected = GLASS_REFLECTANCE + metallic * hits.colours * (1 - METAL_SCATTER)
    return (
        scattered * (sunlit[:, None] + sky(normals))
        + reflected * (sunlit * glint)[:, None]
        + (reflected + 0.5 * grazing[:, None]) * sky(mirrored)
    )


def _facets(points: np.ndarray) -> np.ndarray:
    """A random tilt for each cell of two bent grids."""
    bent = points + 0.03 * np.sin(31 * np.roll(points, 1, axis=1) + 23 * np.roll(points, 2, axis=1))
    cells = np.floor(np.multiply.outer(np.array(FACETS_PER_LENGTH, bent.dtype), bent)).astype(int)
    return FACETS[dot(cells, np.array([73, 1009, 2731])) % len(FACETS)].mean(axis=0)
