import numpy as np
import pytest
import torch
from mmdet.evaluation import CocoMetric
from pycocotools import mask as coco_mask

from mmorbit.engine import MaskF1Metric

SIDE = 64


def block(left, top, width, height):
    mask = np.zeros((SIDE, SIDE), bool)
    mask[top : top + height, left : left + width] = True
    return mask


def runs_and_box(mask):
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    x, y, width, height = coco_mask.toBbox(runs).tolist()
    return runs, [x, y, x + width, y + height]


def score(images, metric):
    """Each image is a list of true (mask, label) and a list of found (mask, label, score)."""
    metric.dataset_meta = {'classes': ('a', 'b')}
    for number, (targets, found) in enumerate(images):
        truth = [
            dict(zip(('mask', 'bbox'), runs_and_box(mask), strict=True), bbox_label=int(label))
            for mask, label in targets
        ]
        prediction = dict(
            masks=torch.tensor(np.reshape([one[0] for one in found], (-1, SIDE, SIDE))),
            bboxes=torch.tensor([runs_and_box(one[0])[1] for one in found]).reshape(-1, 4),
            labels=torch.tensor([one[1] for one in found]),
            scores=torch.tensor([one[2] for one in found]),
        )
        shape = (SIDE, SIDE)
        metric.process(
            {}, [dict(img_id=number, ori_shape=shape, instances=truth, pred_instances=prediction)]
        )
    return {key.partition('/')[2]: value for key, value in metric.evaluate(len(images)).items()}


def test_counts_worked_by_hand():
    hit, renamed, missed = (block(left, 0, 10, 10) for left in (0, 20, 40))
    speck, diagonal = block(0, 20, 4, 4), np.triu(block(30, 30, 20, 20))
    targets = [(hit, 0), (renamed, 0), (missed, 1), (speck, 1), (diagonal, 1)]
    found = [
        (hit, 0, 0.9),
        (hit, 0, 0.8),  # a repeat
        (renamed, 1, 0.9),
        (missed, 1, 0.4),  # under the threshold
        (speck, 1, 0.9),  # under 20 pixels
        (diagonal.T, 1, 0.9),  # the right box, but not the right mask
    ]
    scores = score([(targets, found)], MaskF1Metric(threshold=0.5))
    assert scores['confusion'] == [[1, 1, 0], [0, 0, 2], [1, 1, 0]]
    assert (scores['precision'], scores['recall'], scores['F1']) == (0.25, 0.25, 0.25)


def test_a_hit_counts_at_its_targets_size_and_a_false_alarm_at_its_own():
    medium, small = block(0, 0, 32, 32), block(40, 0, 8, 8)
    found = [(block(0, 0, 32, 20), 0, 1), (small, 0, 1), (block(40, 40, 8, 8), 0, 1)]
    scores = score([([(medium, 0), (small, 0)], found)], MaskF1Metric(threshold=0.5))
    assert (scores['F1_small'], scores['F1_medium']) == (2 / 3, 1) and 'F1_large' not in scores


@pytest.mark.parametrize('seed', range(3))
def test_against_mmdets_mask_ap_and_a_search_of_thresholds(seed):
    rng, images = np.random.default_rng(seed), []
    for _ in range(8):
        places = [(5, 5, 20, 14), (35, 30, 16, 24)]
        targets = [(block(*place), rng.integers(2)) for place in places]
        found = [
            (block(*place + rng.integers(-4, 5, 4)), rng.integers(2), rng.random())
            for place in places * 2
        ]
        images.append((targets, found))
    ours = score(images, MaskF1Metric(choose_threshold=True))
    stock = score(images, CocoMetric(metric='segm'))
    assert ours['mask_AP'] == pytest.approx(100 * stock['segm_mAP'], abs=0.051)

    def f1(threshold):
        right = sum(
            any(
                label == name
                and value >= threshold
                and 2 * (true & mask).sum() >= (true | mask).sum()
                for mask, name, value in found
            )
            for targets, found in images
            for true, label in targets
        )
        kept = sum(one[2] >= threshold for _, found in images for one in found)
        return 2 * right / (kept + 16)

    assert ours['F1'] == pytest.approx(max(f1(one[2]) for _, found in images for one in found))


def test_finding_nothing_scores_zero():
    scores = score([([(block(0, 0, 9, 9), 0)], [])], MaskF1Metric(choose_threshold=True))
    assert (scores['F1'], scores['mask_AP'], scores['confusion'][0]) == (0, 0, [0, 0, 1])


@pytest.mark.parametrize('seed', range(3))
def test_pixel_iou_is_that_of_the_painted_arrays(seed):
    rng = np.random.default_rng(seed)

    def some(count):
        return [(block(*rng.integers(2, 30, 4)), rng.integers(2)) for _ in range(count)]

    def painted(parts, label):
        return np.any([block(0, 0, 0, 0), *(one[0] for one in parts if one[1] == label)], axis=0)

    images = [(some(n), [(*one, rng.random()) for one in some(4)]) for n in (0, 1, 5, 5)]
    scores = score(images, MaskF1Metric(threshold=0.3))
    for label, name in enumerate('ab'):
        true = np.array([painted(targets, label) for targets, _ in images])
        found = np.array([painted([o for o in ones if o[2] >= 0.3], label) for _, ones in images])
        assert scores[f'IoU/{name}'] == pytest.approx((true & found).sum() / (true | found).sum())
        assert scores[f'IoU_images/{name}'] == true.any(axis=(1, 2)).sum()
