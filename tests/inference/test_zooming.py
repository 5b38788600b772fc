import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from mmorbit.inference.zooming import Zoom
from mmorbit.structures import Instances, Mask

SIZE = (150, 100)


def blobs(image):
    """A network that sees bright patches at its own input size, if they are 3 px across there."""
    height, width = image.shape[:2]
    scale = min(np.sort(SIZE) / np.sort([height, width]))
    small = Image.fromarray(image[..., 0]).resize((round(width * scale), round(height * scale)))
    patches, _ = ndimage.label(np.asarray(small) > 127)
    masks = []
    for number, place in enumerate(ndimage.find_objects(patches), 1):
        if max(patches[place].shape) >= 3:
            whole = Image.fromarray(255 * np.uint8(patches == number)).resize((width, height))
            window = whole.point(lambda value: value > 127).getbbox()
            masks.append(Mask(window, np.asarray(whole.crop(window)) > 127))
    boxes = np.reshape([mask.window for mask in masks], (-1, 4))
    return Instances(boxes, np.zeros(len(masks), int), np.ones(len(masks))).with_masks(masks)


def found_in(truth):
    found = Zoom(255 * np.dstack([truth] * 3).astype(np.uint8), blobs, SIZE).find()
    drawn = sum(mask.within((0, 0, *truth.shape[::-1])) for mask in found.masks) > 0
    return len(found), (drawn & truth).sum() / (drawn | truth).sum()


@pytest.mark.parametrize('radius', [7, 12, 30, 90])  # the first shows only in a search of tiles
@pytest.mark.parametrize('seed', range(3))
def test_a_disc_of_any_size_is_outlined_closely_anywhere(radius, seed):
    y, x = np.random.default_rng(seed).uniform(0, (700, 1000))
    rows, columns = np.ogrid[:700, :1000]
    count, iou = found_in(np.hypot(rows - y, columns - x) < radius)
    assert count == 1 and iou > 0.95


def test_two_subjects_far_apart_each_get_a_view():
    truth = np.zeros((700, 1000), bool)
    truth[51:84, 33:59] = truth[603:640, 901:925] = True
    count, iou = found_in(truth)
    assert count == 2 and iou > 0.95


def test_a_boom_that_the_first_look_misses_is_followed():
    truth = np.zeros((700, 1000), bool)
    truth[300:340, 500:540] = truth[319:322, 540:610] = True
    found = Zoom(255 * np.dstack([truth] * 3).astype(np.uint8), blobs, SIZE).find()
    assert np.allclose(found.boxes, [(500, 300, 610, 340)], atol=3)
