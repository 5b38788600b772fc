"""What became of each target and detection at a score threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask
from pycocotools.cocoeval import COCOeval

BACKGROUND = -1
MATCH_IOU = 0.5


@dataclass(frozen=True)
class Outcome:
    """`box` is (x, y, width, height). A missed target's `score` is the best that it was given."""

    image_id: int
    box: list[float]
    truth: int
    found: int
    score: float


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


def _shapes(entries: list[dict[str, Any]], kind: str) -> Any:
    if kind == 'segm':  # COCOeval has turned polygons into run lengths
        return [entry['segmentation'] for entry in entries]
    return np.array([entry['bbox'] for entry in entries], float).reshape(-1, 4)


def _of_image(evaluation: COCOeval, image: int, threshold: float) -> Iterator[Outcome]:
    targets = evaluation.cocoGt.imgToAnns[image]
    detections = sorted(evaluation.cocoDt.imgToAnns[image], key=lambda found: -found['score'])
    crowds = np.array([target['iscrowd'] for target in targets], bool)
    min_area = evaluation.params.areaRng[-1][0]
    ignored = crowds | np.array([target['area'] < min_area for target in targets], bool)
    shapes = (_shapes(some, evaluation.params.iouType) for some in (detections, targets))
    overlaps = np.reshape(mask.iou(*shapes, crowds.tolist()), (len(detections), len(targets)))
    truths = np.array([target['category_id'] for target in targets])
    waiting = [row for row, found in enumerate(detections) if found['score'] >= threshold]
    free = ~ignored
    for same_class in (True, False):  # a right name wins over a wrong one that scores higher
        for row in list(waiting):
            found = detections[row]
            eligible = overlaps[row] * free * ((truths == found['category_id']) == same_class)
            if eligible.max(initial=0) >= MATCH_IOU:
                free[column := eligible.argmax()] = False
                waiting.remove(row)
                box, truth = targets[column]['bbox'], int(truths[column])
                yield Outcome(image, box, truth, found['category_id'], found['score'])
    for row in waiting:
        found = detections[row]
        if overlaps[row, ignored].max(initial=0) < MATCH_IOU and found['area'] >= min_area:
            yield Outcome(
                image, list(found['bbox']), BACKGROUND, found['category_id'], found['score']
            )
    for column in np.flatnonzero(free):
        near = np.flatnonzero(overlaps[:, column] >= MATCH_IOU)
        score = detections[near[0]]['score'] if len(near) else 0.0
        yield Outcome(image, targets[column]['bbox'], int(truths[column]), BACKGROUND, score)
