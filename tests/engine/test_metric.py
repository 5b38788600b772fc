import numpy as np
import pytest
import torch
from mmdet.evaluation import CocoMetric, eval_map

from mmorbit.engine import ClasswiseCocoMetric


def score(images, metric=None):
    """Each image is (true boxes, their labels, found boxes, their labels, their scores)."""
    metric = metric or ClasswiseCocoMetric(choose_threshold=True)
    metric.dataset_meta = {'classes': ('a', 'b')}
    for number, (boxes, labels, found, found_labels, scores) in enumerate(images):
        prediction = dict(
            bboxes=torch.tensor(np.reshape(found, (-1, 4))),
            labels=torch.tensor(found_labels),
            scores=torch.tensor(scores),
        )
        truth = [dict(bbox=list(b), bbox_label=int(n)) for b, n in zip(boxes, labels, strict=True)]
        sample = dict(img_id=number, ori_shape=(99, 99), instances=truth, pred_instances=prediction)
        metric.process({}, [sample])
    return metric.evaluate(len(images))


@pytest.mark.parametrize('seed', range(3))
def test_scores_agree_with_mmdets_coco_and_voc_metrics(seed):
    rng, images = np.random.default_rng(seed), []
    for _ in range(12):
        boxes, labels = np.array([[0, 0, 20, 20], [50, 50, 80, 70.0]]), rng.integers(0, 2, 2)
        found = boxes.repeat(2, axis=0) + rng.normal(0, 3, (4, 4))
        images.append((boxes, labels, found, rng.integers(0, 2, 4), rng.random(4)))
    ours, coco = score(images), score(images, CocoMetric())
    assert ours['score/AP50'] == pytest.approx(100 * coco['coco/bbox_mAP_50'], abs=0.051)
    assert ours['score/AP'] == pytest.approx(100 * coco['coco/bbox_mAP'], abs=0.051)
    area, classes = eval_map(
        [[np.c_[f, s][n == label] for label in (0, 1)] for _, _, f, n, s in images],
        [dict(bboxes=boxes, labels=labels) for boxes, labels, *_ in images],
        logger='silent',
        nproc=1,
    )
    assert ours['score/VOC_AP50'] == pytest.approx(100 * area, abs=1e-3)
    assert ours['score/VOC_AP50/b'] == pytest.approx(100 * classes[1]['ap'], abs=1e-3)


def test_finding_nothing_scores_zero():
    scores = score([([[0, 0, 9, 9]], [0], [], [], [])])
    assert (scores['score/AP50'], scores['score/AP'], scores['score/VOC_AP50/a']) == (0, 0, 0)


def test_crowds_are_not_capped():
    boxes = [[10 * n, 0, 10 * n + 8, 8] for n in range(150)]
    assert score([(boxes, [0] * 150, boxes, [0] * 150, [0.9] * 150)])['score/AP'] == pytest.approx(
        100
    )


def test_the_threshold_parts_hits_from_false_alarms():
    boxes = [[0, 0, 9, 9], [20, 20, 29, 29]]
    image = (boxes, [0, 1], [*boxes, [50, 50, 59, 59]], [0, 1, 0], [0.9, 0.7, 0.3])
    assert score([image])['score/threshold'] == pytest.approx(0.5)


def test_sets_that_number_their_images_alike_stay_apart():
    metric, box = ClasswiseCocoMetric(), [0.0, 0, 9, 9]
    metric.dataset_meta = {'classes': ('a',)}
    for path, true, count in (('one.png', [dict(bbox=box, bbox_label=0)], 0), ('other.png', [], 1)):
        found = dict(bboxes=torch.tensor([box]), labels=torch.tensor([0]), scores=torch.ones(1))
        found = {key: value[:count] for key, value in found.items()}
        sample = dict(img_id=1, img_path=path, ori_shape=(9, 9), instances=true)
        metric.process({}, [sample | dict(pred_instances=found)])
    assert metric.evaluate(2)['score/AP50'] == 0


def test_corners_are_scored_beside_the_upright_boxes():
    metric, box = ClasswiseCocoMetric(), [0.0, 0, 10, 10]
    metric.dataset_meta = {'classes': ('a', 'b')}
    rising, falling = [0.0, 1, 1, 0, 10, 9, 9, 10], [0.0, 9, 9, 0, 10, 1, 1, 10]
    true = [dict(bbox=box, bbox_label=label, corners=rising) for label in (0, 1)]
    found = dict(bboxes=[box] * 2, labels=[0, 1], scores=[1.0, 1], corners=[rising, falling])
    found = {key: torch.tensor(value) for key, value in found.items()}
    metric.process({}, [dict(img_id=1, ori_shape=(9, 9), instances=true, pred_instances=found)])
    scores = metric.evaluate(1)
    assert [round(scores[f'score/{key}']) for key in ('AP', 'rotated_AP', 'rotated_AP50/a')] == [
        100,
        50,
        100,
    ]
