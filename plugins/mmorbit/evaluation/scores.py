"""Detection scores from pycocotools' matching."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmorbit.evaluation.matching import Entries, SparseCOCOeval
from mmorbit.ops.rotated import touching_ious

DEFAULT_THRESHOLD = 0.5
CLASS_SCORES = (
    'AP50', 'AP', 'VOC_AP50', 'mask_AP50', 'mask_AP', 'rotated_AP50', 'rotated_AP',
    'IoU', 'IoU_images',
)  # fmt: skip


class Ranking(NamedTuple):
    """One class's detections, best first, and whether each hit a target at IoU 0.5."""

    scores: np.ndarray
    hits: np.ndarray
    targets: int

    @property
    def precision(self) -> np.ndarray:
        return self.hits.cumsum() / np.arange(1, len(self.hits) + 1)

    @property
    def recall(self) -> np.ndarray:
        return self.hits.cumsum() / self.targets

    @property
    def area(self) -> float:
        """Under the precision-recall curve, with each precision raised to the best after it."""
        return float(
            np.maximum.accumulate(self.precision[::-1])[::-1][self.hits].sum() / self.targets
        )


class RotatedEval(SparseCOCOeval):
    """Matches by `corners`, or by the upright box where there are none."""

    def overlaps(self, ranked: Entries, targets: Entries) -> list[dict[int, float]]:
        reached: list[dict[int, float]] = [{} for _ in ranked]
        found, true = (list(map(corners_of, some)) for some in (ranked, targets))
        pairs = touching_ious(found, true, [target['iscrowd'] for target in targets])
        for row, column, iou in zip(*(some.tolist() for some in pairs), strict=True):
            reached[row][column] = iou
        return reached


def corners_of(entry: dict[str, Any]) -> list[float]:
    x, y, width, height = entry['bbox']
    return entry.get('corners') or [x, y, x + width, y, x + width, y + height, x, y + height]


def evaluate(
    truth: dict[str, Any], detections: list[dict[str, Any]], kind: str = 'bbox', min_area: int = 0
) -> COCOeval:
    """Match COCO-style detections to a COCO set, with no cap on their number in an image.

    `kind` is `bbox`, `segm` or `rotated`. Rankings and outcomes leave out what is under `min_area`.
    """
    with redirect_stdout(io.StringIO()):
        truth_index = COCO()
        truth_index.dataset = {'info': {}, **truth}
        truth_index.createIndex()
        if kind == 'segm':  # areas are to be the masks', and a box would take precedence
            detections = [{key: one[key] for key in one if key != 'bbox'} for one in detections]
            for target in truth['annotations']:
                target['area'] = int(mask.area(truth_index.annToRLE(target)))
        found = truth_index.loadRes(detections) if detections else COCO()
        matcher = RotatedEval if kind == 'rotated' else SparseCOCOeval
        evaluation = matcher(truth_index, found, 'segm' if kind == 'segm' else 'bbox')
        evaluation.params.maxDets = [max(len(detections), 1)]
        evaluation.params.areaRng = [[area, np.inf] for area in sorted({0, min_area})]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation


def rank(evaluation: COCOeval) -> dict[int, Ranking]:
    """Rankings by category id."""
    rankings, areas = {}, evaluation.params.areaRng[-1]
    for category in evaluation.params.catIds:
        scores, hits, targets = [], [], 0
        for image in evaluation.evalImgs:
            if image and image['category_id'] == category and image['aRng'] == areas:
                counted = ~image['dtIgnore'][0].astype(bool)
                scores += np.array(image['dtScores'])[counted].tolist()
                hits += (image['dtMatches'][0][counted] > 0).tolist()
                targets += int((image['gtIgnore'] == 0).sum())
        rankings[category] = _sorted(np.array(scores), np.array(hits, bool), targets)
    return rankings


def summarize(evaluation: COCOeval, classes: Sequence[str]) -> dict[str, float]:
    """Percentages, overall and as `AP50/<class>` for each class that has targets.

    `AP50` and `AP` are COCO's; `VOC_AP50` is the exact area under the precision-recall curve.
    Rotated boxes give `rotated_AP50` and `rotated_AP` alone.
    """
    table: dict[str, dict[str, float]] = {'AP50': {}, 'AP': {}, 'VOC_AP50': {}}
    for index, (name, ranking) in enumerate(zip(classes, rank(evaluation).values(), strict=True)):
        if ranking.targets:
            precision = evaluation.eval['precision'][:, :, index, 0, 0]
            table['AP50'][name] = 100 * float(precision[0].mean())
            table['AP'][name] = 100 * float(precision.mean())
            table['VOC_AP50'][name] = 100 * ranking.area
    if isinstance(evaluation, RotatedEval):
        table = {f'rotated_{key}': table[key] for key in ('AP50', 'AP')}
    overall = {key: sum(row.values()) / max(len(row), 1) for key, row in table.items()}
    return overall | {f'{key}/{name}': row[name] for key, row in table.items() for name in row}


def best_threshold(evaluation: COCOeval) -> float:
    """The score that gives the best F1 over all classes, midway between two detections."""
    scores, hits, targets = zip(*rank(evaluation).values(), strict=True)
    pooled = _sorted(np.concatenate(scores), np.concatenate(hits), sum(targets))
    if not pooled.hits.any():
        return DEFAULT_THRESHOLD
    following = np.append(pooled.scores[1:], 0)
    f1 = 2 * pooled.hits.cumsum() / (np.arange(1, len(following) + 1) + pooled.targets)
    last = np.where(pooled.scores > following, f1, 0).argmax()  # no threshold splits a tie
    return float(pooled.scores[last] + following[last]) / 2


def _sorted(scores: np.ndarray, hits: np.ndarray, targets: int) -> Ranking:
    order = np.argsort(-scores, kind='stable')
    return Ranking(scores[order], hits[order], targets)
