import numpy as np
import pytest
import torch
from mmdet.models.roi_heads.mask_heads.fcn_mask_head import _do_paste_mask

from mmorbit.ops.pasting import paste


@pytest.mark.parametrize('seed', range(20))
def test_a_mask_lands_where_mmdet_puts_it(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random((7, 7), np.float32) * (rng.random((7, 7)) < 0.8)
    first, size = rng.uniform(-10, 40, 2), rng.uniform(12, 60, 2)
    box = torch.tensor(np.r_[first, first + size][None]).float()
    expected = (
        _do_paste_mask(torch.tensor(probabilities)[None, None], box, 50, 70, False)[0][0] > 0.5
    )
    mask = np.zeros((50, 70), bool)
    if drawn := paste(probabilities, first, size / 7, (0, 0, 70, 50), 0.5):
        mask = drawn.within((0, 0, 70, 50))
    assert np.array_equal(mask, expected)


def test_nothing_is_drawn_outside_or_from_nothing():
    for probabilities, corner in ((np.ones((3, 3)), (20, 0)), (np.zeros((3, 3)), (0, 0))):
        assert paste(probabilities, np.array(corner), np.ones(2), (0, 0, 10, 10), 0.5) is None
