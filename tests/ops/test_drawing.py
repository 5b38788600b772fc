import numpy as np
from PIL import Image

from mmorbit.ops.drawing import draw_boxes


def test_a_mask_is_outlined_and_its_pixels_stay_visible():
    mask = np.zeros((40, 40), np.uint8)
    mask[10:30, 10:30] = 1
    picture, box = Image.new('L', (40, 40), 77), np.array([[2, 2, 37, 37]])
    row = np.array(draw_boxes(picture, box, [0], min_side=0, masks=[mask]))[20]
    assert np.flatnonzero((row != 77).any(axis=1)).tolist() == [2, 10, 29, 37]
