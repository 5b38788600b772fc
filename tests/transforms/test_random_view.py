import numpy as np
import pytest
from mmdet.structures.bbox import HorizontalBoxes
from mmdet.structures.mask import BitmapMasks

from mmorbit.transforms import ColourShift, RandomView, Retouch


def sample(count=2):
    """Each target lights its own colour channel."""
    masks = np.zeros((3, 90, 120), np.uint8)
    masks[0, 10:40, 10:30] = masks[0, 30:40, 10:60] = masks[1, 50:80, 70:110] = 1
    masks[count:] = 0
    return dict(
        img=np.ascontiguousarray(255 * masks.transpose(1, 2, 0)),
        gt_masks=BitmapMasks(masks[:count], 90, 120),
        gt_bboxes=HorizontalBoxes(np.float32([[10, 10, 60, 40], [70, 50, 110, 80]])[:count]),
        gt_bboxes_labels=np.arange(count),
        gt_ignore_flags=np.zeros(count, bool),
    )


@pytest.mark.parametrize('seed', range(20))
def test_masks_and_boxes_follow_the_pixels(seed):
    np.random.seed(seed)
    moved = RandomView(size=128)(sample())
    lit = moved['img'] >= 128
    assert lit.shape == (96, 96, 3)
    assert list(moved['gt_bboxes_labels']) == [n for n in range(2) if lit[..., n].sum() >= 10]
    targets = moved['gt_bboxes_labels'], moved['gt_masks'].masks, moved['gt_bboxes'].numpy()
    for label, mask, box in zip(*targets, strict=True):
        assert (mask != lit[..., label]).sum() <= 2
        rows, columns = mask.nonzero()
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_an_image_without_targets_passes():
    moved = RandomView(size=128)(sample(0))
    assert (len(moved['gt_masks']), len(moved['gt_bboxes']), moved['img_shape']) == (0, 0, (96, 96))


@pytest.mark.parametrize('dtype', [np.uint8, np.float32])
def test_a_colour_shift_keeps_black_and_grey(dtype):
    np.random.seed(0)
    pixels = np.array([[[0, 0, 0], [90, 90, 90], [200, 80, 30]]], dtype)
    shifted = ColourShift()({'img': pixels.copy()})['img']
    (black, grey, colour), original = shifted[0], pixels[0, 2]
    assert shifted.dtype == dtype and not black.any()
    assert np.ptp(grey) < 1e-3 and not np.allclose(colour, original, atol=3)


def test_a_refinement_view_enlarges_the_targets_to_fill_the_view():
    view = RandomView(size=120, crop=2, zoom=(1, 1), turn_prob=0, refinement_prob=1)
    boxes = view(sample(1))['gt_bboxes'].numpy()
    assert (boxes[:, 2:] - boxes[:, :2]).max() == pytest.approx(0.7 * 120, abs=1)


@pytest.mark.parametrize('seed', range(10))
def test_retouching_moves_nothing(seed):
    np.random.seed(seed)
    original = sample()
    image = Retouch(prob=1)(sample())['img']
    assert image.dtype == np.uint8 and (image != original['img']).any()
    first, second = (image[mask > 0].mean(axis=0) for mask in original['gt_masks'].masks)
    assert first[0] - first[1] > second[0] - second[1] + 50
