import numpy as np
import pytest
from mmdet.structures.bbox import HorizontalBoxes
from mmdet.structures.mask import PolygonMasks

from mmorbit.transforms import TargetCrop

BOXES = [[20, 30, 60, 44], [250, 150, 262, 190]]


def sample(count=2, inset=0):
    """Each target lights its own channel, and the third shows where the image is."""
    image, rings = np.zeros((200, 300, 3), np.float32), []
    image[..., 2] = 1
    for channel, box in enumerate(BOXES[:count]):
        image[box[1] : box[3], box[0] : box[2], channel] = 1
        x1, y1, x2, y2 = np.add(box, np.array([1, 1, -1, -1]) * inset)
        rings.append([np.array([x1, y1, x2, y1, x2, y2, x1, y2], float)])
    return dict(
        img=image,
        gt_masks=PolygonMasks(rings, 200, 300),
        gt_bboxes=HorizontalBoxes(np.float32(BOXES)[:count]),
        gt_bboxes_labels=np.arange(count),
        gt_ignore_flags=np.zeros(count, bool),
    )


@pytest.mark.parametrize('seed', range(20))
def test_a_crop_holds_one_whole_target_and_its_box_follows_the_pixels(seed):
    np.random.seed(seed)
    moved = TargetCrop(side=96, turn_prob=0.5, anywhere_prob=0)(sample(inset=3))
    (label,), (box,) = moved['gt_bboxes_labels'], moved['gt_bboxes'].numpy()
    rows, columns = np.nonzero(moved['img'][..., label] > 0.4)
    lit = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert box == pytest.approx(lit, abs=1.5) and moved['img'].shape == (96, 96, 3)
    area = np.subtract(BOXES[label][2:], BOXES[label][:2]).prod() * moved['scale_factor'][0] ** 2
    assert moved['img'][..., label].sum() == pytest.approx(area, rel=0.08)


@pytest.mark.parametrize('seed', range(10))
@pytest.mark.parametrize('count', [0, 2])
def test_no_room_is_wasted_beyond_the_image(seed, count):
    np.random.seed(seed)
    small, large = (TargetCrop(side, zoom=(1, 1), turn_prob=0)(sample(count)) for side in (96, 320))
    assert small['img'][..., 2].min() > 0.99
    assert large['img'][..., 2].sum() == pytest.approx(200 * 300, rel=1e-3)
