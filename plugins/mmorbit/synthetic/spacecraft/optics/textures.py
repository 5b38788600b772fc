"""The colour and opacity of points on a spacecraft."""

import numpy as np
from PIL import Image

from mmorbit.synthetic.spacecraft.craft import Craft, area_vectors, linear_light

LARGEST_LEVEL = 10  # textures are brought to at most 2 ** 10 pixels a side
LINEAR = linear_light(np.arange(256) / 255).astype(np.float32)
WHITE = Image.new('RGBA', (1, 1), 'white')


class Textures:
    """Every material's texture at sides of 1, 2, 4, ... pixels, all in one table."""

    def __init__(self, craft: Craft) -> None:
        self.craft, materials = craft, craft.materials
        pyramids = [_pyramid(material.texture or WHITE) for material in materials]
        self.texels = np.concatenate([level for pyramid in pyramids for level in pyramid])
        self.starts = np.cumsum([0, *(sum(map(len, pyramid)) for pyramid in pyramids)])
        self.finest = np.array([len(pyramid) - 1 for pyramid in pyramids])
        self.colours = np.array([material.colour for material in materials], np.float32)
        self.opacities = np.array([material.opacity for material in materials], np.float32)
        self.cutoffs = np.array([material.cutoff for material in materials], np.float32)
        self.see_through = bool(self.opacities.min() < 1 or self.texels[:, 3].min() < 255)
        sides = craft.uv[:, 1:] - craft.uv[:, :1]
        mapped = abs(np.linalg.det(sides)) / 2
        areas = np.linalg.norm(area_vectors(craft.corners), axis=1)
        self.repeat_lengths = np.sqrt(areas / np.maximum(mapped, 1e-12))

    def look_up(
        self, triangles: np.ndarray, weights: np.ndarray, footprint: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Linear colours and opacities, averaged over about the length `footprint`."""
        craft = self.craft
        numbers = craft.material_numbers[triangles]
        wanted = np.log2(np.maximum(self.repeat_lengths[triangles] / footprint, 1))
        sides = 1 << np.minimum(np.ceil(wanted).astype(int), self.finest[numbers])
        uv = np.einsum('nc,nci->in', weights, craft.uv[triangles])
        columns, rows = np.floor(uv * sides).astype(int) & (sides - 1)
        coarser = (sides * sides - 1) // 3
        texels = self.texels[self.starts[numbers] + coarser + rows * sides + columns]
        opacity, cutoffs = texels[:, 3] * self.opacities[numbers] / 255, self.cutoffs[numbers]
        colour = LINEAR[texels[:, :3]] * self.colours[numbers] * craft.tints[triangles]
        return colour, np.where(np.isnan(cutoffs), opacity, opacity >= cutoffs)


def _pyramid(texture: Image.Image) -> list[np.ndarray]:
    """Coarsest first, and bottom row first, since v runs upwards."""
    level = texture.convert('RGBA').transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    levels = []
    for power in range(min((max(texture.size) - 1).bit_length(), LARGEST_LEVEL), -1, -1):
        level = level.resize((2**power, 2**power), Image.Resampling.BOX)
        levels.append(np.asarray(level).reshape(-1, 4))
    return levels[::-1]
