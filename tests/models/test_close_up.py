import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from torch.nn.functional import avg_pool2d

from mmorbit.models import CloseUpSegmentor
from mmorbit.models.voting_head import VOTE_UNIT

SHAPE = (150, 200)


def bright_pixels(images):
    """Ideal outputs for one white object, at whatever size it is shown."""
    logits = 8 * (avg_pool2d(images[:, :1].clamp(0, 1), 2) - 0.5)
    rows, columns = torch.meshgrid(*(torch.arange(n // 4) for n in images.shape[2:]), indexing='ij')
    votes = torch.zeros(len(images), 6, *rows.shape)
    votes[:, 0], votes[:, 1], votes[:, 5] = -2 * columns / VOTE_UNIT, -2 * rows / VOTE_UNIT, 9
    return torch.cat([logits, 0 * logits], dim=1), votes


def predict(boxes, scale=1, first_sees=np.s_[:]):
    model = CloseUpSegmentor(
        backbone=dict(type='ResNet', depth=18, base_channels=1),
        mask_head=dict(type='VotingMaskHead', num_classes=1, in_channels=1),
        data_preprocessor=dict(type='DetDataPreprocessor', pad_size_divisor=32),
    )
    seen, images = [], torch.zeros(len(boxes), 3, 160, 224)

    def features(images):
        seen.append(images)
        return images if len(seen) > 1 else images * shown

    shown = torch.zeros(224)
    shown[first_sees], model.extract_feat = 1, features
    model.mask_head.forward = bright_pixels
    for image, (left, top, right, bottom) in zip(images, boxes, strict=True):
        image[:, top:bottom, left:right] = 1
    original = tuple(round(side / scale) for side in SHAPE)
    meta = dict(img_shape=SHAPE, ori_shape=original, scale_factor=(scale, scale))
    samples = model.predict(images, [DetDataSample(metainfo=meta) for _ in boxes])
    return [one.pred_instances for one in samples], seen


@pytest.mark.parametrize('scale', [1, 0.5])
@pytest.mark.parametrize('seed', range(8))
def test_the_nearer_look_lands_on_the_right_pixels(seed, scale):
    rng = np.random.default_rng(seed)
    size = rng.integers(8, 110, 2)
    corner = rng.integers(-20, np.subtract(SHAPE[::-1], size) + 20).clip(0, SHAPE[::-1] - size)
    box = np.r_[corner, corner + size]
    (found,), (_, nearer) = predict([box], scale)
    zoom = min(0.7 * 200 / size.max(), 2)
    assert (nearer[0, 0] > 0.5).sum() == pytest.approx(size.prod() * zoom**2, rel=0.12)
    assert found.bboxes.numpy() == pytest.approx(box[None] / scale, abs=1)
    assert found.masks.sum() == pytest.approx(size.prod() / scale**2, rel=0.08)


def test_a_large_subject_an_empty_picture_and_padding_get_one_look():
    boxes = [(10, 10, 190, 60), (0, 0, 0, 0), (222, 10, 224, 40)]
    (large, empty, padding), seen = predict(boxes)
    assert len(seen) == 1 and len(empty) == len(padding) == 0
    assert large.bboxes.tolist() == [list(boxes[0])]


@pytest.mark.parametrize('first_sees', [np.s_[:40], np.s_[150:]])
def test_a_part_that_the_first_look_missed_is_not_cut_off(first_sees):
    box = [10, 60, 180, 80]
    (found,), _ = predict([box], first_sees=first_sees)
    assert found.bboxes.numpy() == pytest.approx(np.array([box]), abs=1)
