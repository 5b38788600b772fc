import numpy as np
import pytest
from shapely import box

from mmorbit.ops.cropping import widened, window_over

FRAME = (10, 20, 110, 80)


@pytest.mark.parametrize('seed', range(5))
def test_a_window_lies_in_its_frame_and_holds_what_it_can(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        xs, ys = (np.sort(rng.choice(range(*FRAME[axis::2]), 2, replace=False)) for axis in (0, 1))
        focus, side = (xs[0], ys[0], xs[1], ys[1]), rng.integers(1, 130)
        x1, y1, x2, y2 = window = window_over(focus, side, FRAME, rng.random(2))
        width, height = min(side, 100), min(side, 60)
        assert box(*FRAME).covers(box(*window)) and (x2 - x1, y2 - y1) == (width, height)
        assert (box(*window) & box(*focus)).area == min(np.ptp(xs), width) * min(np.ptp(ys), height)


def test_a_window_is_centred_unless_told_otherwise():
    assert window_over((50, 40, 60, 50), 20, FRAME) == (45, 35, 65, 55)
    assert window_over(FRAME, 20, FRAME, (0, 1)) == (10, 60, 30, 80)


def test_a_widened_box_takes_in_the_pixels_that_it_touches():
    assert widened((30.5, 21.2, 40.1, 30), 2, FRAME) == (28, 20, 43, 32)
