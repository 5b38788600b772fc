import cv2
import numpy as np
import pytest

from mmorbit.evaluation.scores import evaluate, summarize
from mmorbit.ops.rotated import corners_around, polygon_ious


def rectangle(row):
    return tuple(row[:2]), tuple(row[2:4]), row[4]


def opencv_iou(one, other):
    _, points = cv2.rotatedRectangleIntersection(rectangle(one), rectangle(other))
    shared = 0 if points is None else cv2.contourArea(cv2.convexHull(points))
    return shared / (one[2] * one[3] + other[2] * other[3] - shared)


def entry(row, **more):
    corners = cv2.boxPoints(rectangle(row))
    box = [*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist()]
    return dict(bbox=box, corners=corners.ravel().tolist(), category_id=0, **more)


def plain_ap(targets, found, min_iou):
    taken, hits = set(), []
    for image, row, _ in sorted(found, key=lambda one: -one[2]):
        free = [n for n, (its, _) in enumerate(targets) if its == image and n not in taken]
        iou, best = max([(opencv_iou(row, targets[n][1]), n) for n in free], default=(0, 0))
        hits.append(iou >= min_iou)
        taken |= {best} if hits[-1] else set()
    recall, precision = (
        np.cumsum(hits) / len(targets),
        np.cumsum(hits) / np.arange(1, len(hits) + 1),
    )
    return 100 * np.mean([precision[recall >= at].max(initial=0) for at in np.linspace(0, 1, 101)])


@pytest.mark.parametrize('seed', range(2))
def test_rotated_ap_of_moored_ships_agrees_with_opencv_and_plain_matching(seed):
    rng = np.random.default_rng(seed)
    targets = [(i, [50 + 9 * n, 50, 60, 8, 40 + 25 * i]) for i in range(5) for n in range(4)]
    found = [(i, row + rng.normal(0, [1, 1, 3, 1, 3]), rng.random()) for i, row in targets * 2]
    truth = dict(
        images=[dict(id=n) for n in range(6)],
        categories=[dict(id=0)],
        annotations=[
            entry(row, id=n, image_id=i, iscrowd=0, area=480)
            for n, (i, row) in enumerate(targets, 1)
        ],
    )
    detections = [entry(row, image_id=i, score=score) for i, row, score in found]
    scores = summarize(evaluate(truth, detections, 'rotated'), ['ship'])
    expected = [plain_ap(targets, found, iou) for iou in np.linspace(0.5, 0.95, 10)]
    assert scores['rotated_AP50'] == pytest.approx(expected[0])
    assert scores['rotated_AP/ship'] == pytest.approx(np.mean(expected))


def test_the_smallest_rectangle_is_as_small_as_opencvs():
    for points in np.random.default_rng(0).uniform(0, 99, (20, 7, 2)).astype('float32'):
        area = cv2.contourArea(corners_around(points).astype('float32'))
        assert area == pytest.approx(np.prod(cv2.minAreaRect(points)[1]), rel=1e-4)


def test_lines_crowds_and_crossed_corners():
    line, crossed = corners_around([[0, 0], [1, 1], [2, 2]]).ravel(), [0, 0, 2, 2, 2, 0, 0, 2]
    large = [0, 0, 4, 0, 4, 4, 0, 4]
    ious = polygon_ious([line, crossed], [line, large, large], crowds=[0, 0, 1])
    assert ious.tolist() == [[0, 0, 0], [0, 0.25, 1]]
    assert polygon_ious([], [large]).shape == (0, 1)
