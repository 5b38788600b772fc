import numpy as np
import pytest
from PIL import Image

from mmorbit.data.fitting.symmetry import label_offset, sample_patches, shadow_side
from mmorbit.io.radiometry import Rule
from mmorbit.structures import LabelledImage, Target


def patches(folder, turns, shadow=0.2, offset=(0, 0)):
    """Before its quarter turns, each image has its target's shadow on top."""
    rng, images = np.random.default_rng(0), []
    for number, turn in enumerate(turns):
        pixels = rng.rayleigh(20, (64, 64))
        pixels[10:24, 24:40] *= shadow
        pixels[24:40, 24:40] = 250
        Image.fromarray(np.uint8(np.rot90(pixels, turn))).save(file := folder / f'{number}.png')
        targets = (Target('tank', tuple(np.add((24, 24, 40, 40), offset * 2))),)
        images.append(LabelledImage(str(file), 64, 64, (*targets, Target('cut', (0, 0, 9, 9)))))
    return sample_patches(images, Rule())


@pytest.mark.parametrize(
    ('turns', 'shadow', 'side'),
    [
        ([0] * 10, 0.2, 'top'),
        ([1] * 10, 0.2, 'left'),
        ([2] * 9 + [0], 0.2, 'bottom'),
        ([0, 2] * 5, 0.2, None),  # ascending and descending passes
        ([0] * 10, 1, None),
        ([0] * 3, 0.2, None),
    ],
)
def test_shadows_are_kept_only_where_they_agree(tmp_path, turns, shadow, side):
    assert shadow_side(patches(tmp_path, turns, shadow)) == side


@pytest.mark.parametrize(
    ('offset', 'found'), [((0, 0), (0, 0)), ((-0.5, 0.25), (-0.5, 0.25)), ((2, 0), (0.5, 0))]
)
def test_the_offset_of_labels(tmp_path, offset, found):
    assert label_offset(patches(tmp_path, [0] * 10, offset=offset)) == found
