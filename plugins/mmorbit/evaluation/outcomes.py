"""What became of each target and detection at a score threshold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pycocotools.cocoeval import COCOeval

from mmorbit.evaluation.matching import overlaps

BACKGROUND = -1
MATCH_IOU = 0.5


@dataclass(frozen=True)
class Outcome:
    """`box` is (x, y, width, height). A missed target's `score` is the best that it was given.

    `box` and `area` are the target's, if there is one.
    """

    image_id: int
    box: list[float]
    truth: int
    found: int
    score: float
    area: float


def outcomes(evaluation: COCOeval, threshold: float) -> list[Outcome]:
    images = evaluation.params.imgIds
    return [one for image in images for one in _of_image(evaluation, int(image), threshold)]


def confusion_matrix(results: list[Outcome], classes: int) -> np.ndarray:
    """Truth by row and detection by column, with the background last in both."""
    matrix = np.zeros((classes + 1, classes + 1), int)
    for outcome in results:
        matrix[outcome.truth, outcome.found] += 1
    return matrix


def pooled_rates(matrix: np.ndarray) -> dict[str, float]:
    right, found, targets = int(matrix.trace()), int(matrix[:, :-1].sum()), int(matrix[:-1].sum())
    return {
        'precision': right / max(found, 1),
        'recall': right / max(targets, 1),
        'F1': 2 * right / max(found + targets, 1),
    }


def _of_image(evaluation: COCOeval, image: int, threshold: float) -> Iterator[Outcome]:
    targets = evaluation.cocoGt.imgToAnns[image]
    detections = sorted(evaluation.cocoDt.imgToAnns[image], key=lambda found: -found['score'])
    min_area = evaluation.params.areaRng[-1][0]
    ignored = {n for n, one in enumerate(targets) if one['iscrowd'] or one['area'] < min_area}
    reached = overlaps(detections, targets, evaluation.params.iouType, MATCH_IOU)
    waiting = {row: one for row, one in enumerate(detections) if one['score'] >= threshold}
    free = {column: one for column, one in enumerate(targets) if column not in ignored}
    for same_class in (True, False):  # a right name wins over a wrong one that scores higher
        for row, found in list(waiting.items()):
            eligible = [
                column
                for column in reached[row]
                if column in free
                and (free[column]['category_id'] == found['category_id']) == same_class
            ]
            if eligible:
                target = free.pop(max(eligible, key=reached[row].__getitem__))
                del waiting[row]
                box, truth = target['bbox'], target['category_id']
                yield Outcome(
                    image, box, truth, found['category_id'], found['score'], target['area']
                )
    for row, found in waiting.items():
        if ignored.isdisjoint(reached[row]) and found['area'] >= min_area:
            box, label = list(found['bbox']), found['category_id']
            yield Outcome(image, box, BACKGROUND, label, found['score'], found['area'])
    ranked = zip(reversed(detections), reversed(reached), strict=True)
    best = {column: found['score'] for found, columns in ranked for column in columns}
    for column, target in free.items():
        truth, score = target['category_id'], best.get(column, 0.0)
        yield Outcome(image, target['bbox'], truth, BACKGROUND, score, target['area'])
