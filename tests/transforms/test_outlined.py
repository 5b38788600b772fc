import numpy as np
import pytest
from mmdet.structures.mask import BitmapMasks

from mmorbit.datasets import SpacecraftDataset
from mmorbit.transforms import FillGaps


def test_a_slit_is_filled_but_not_a_wide_gap_or_another_part():
    wing, boom = np.zeros((2, 40, 80), np.uint8)
    for left in (10, 23, 50):
        wing[10:30, left : left + 10] = 1
    boom[5:15, 21] = 1
    expected = wing.copy()
    expected[10:30, 20:23] = 1
    filled = FillGaps(7)({'gt_masks': BitmapMasks([wing, boom], 40, 80)})['gt_masks'].masks
    assert np.array_equal(filled, [expected & ~boom, boom])


@pytest.mark.parametrize('seed', range(4))
def test_a_pasted_craft_is_labelled_where_the_picture_changed(seed):
    np.random.seed(seed)
    loading = [{'type': 'LoadImageFromFile'}, {'type': 'LoadAnnotations', 'with_mask': True}]
    plain, pasted = (
        SpacecraftDataset(
            split='train', paper=False, spacecraft=3, views=2, size=128, pipeline=loading + more
        )[0]
        for more in ([], [{'type': 'PasteSubject', 'prob': 1, 'sides': (90, 120)}])
    )
    before, after = (one['gt_masks'].masks.sum(axis=0) for one in (plain, pasted))
    changed = (plain['img'] != pasted['img']).any(axis=2)
    assert after.max() == 1 and (after >= before).mean() > 0.995
    assert (after > before).any() and changed[after > before].mean() > 0.95
    assert len(pasted['gt_bboxes_labels']) == len(pasted['gt_masks'])
