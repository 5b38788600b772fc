"""COCO's matching, in time and memory that grow with the detections and not with their square."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from pycocotools import mask
from pycocotools.cocoeval import COCOeval

Entries = Sequence[dict[str, Any]]


def overlaps(
    detections: Entries, targets: Entries, kind: str, min_iou: float
) -> list[dict[int, float]]:
    """For each detection, its IoU with each target that it reaches `min_iou` with, in their order.

    With `kind` as `segm`, the entries' masks must be run lengths.
    """
    found: list[dict[int, float]] = [{} for _ in detections]
    if not detections or not targets:
        return found
    shapes, wanted = (_shapes(some, kind) for some in (detections, targets))
    tree = shapely.STRtree(_bounds(shapes, kind))
    for column, bounds in enumerate(_bounds(wanted, kind)):
        if rows := tree.query(bounds).tolist():
            near, crowd = [shapes[row] for row in rows], int(targets[column]['iscrowd'])
            ious = mask.iou(near, [wanted[column]], [crowd])[:, 0].tolist()
            for row, iou in zip(rows, ious, strict=True):
                if iou >= min_iou:
                    found[row][column] = iou
    return found


def _shapes(entries: Entries, kind: str) -> list[Any]:
    return [one['segmentation'] if kind == 'segm' else list(one['bbox']) for one in entries]


def _bounds(shapes: list[Any], kind: str) -> np.ndarray:
    x, y, width, height = np.transpose(mask.toBbox(shapes) if kind == 'segm' else shapes)
    return shapely.box(x, y, x + width, y + height)


class SparseCOCOeval(COCOeval):
    """Gives what `COCOeval` does, but compares only the shapes that touch. `ious` is not dense."""

    def computeIoU(self, image: int, category: int) -> list[dict[int, float]]:
        ranked = self._dts[image, category]
        ranked.sort(key=lambda found: -found['score'])
        del ranked[self.params.maxDets[-1] :]
        targets = self._gts[image, category]
        return self.overlaps(ranked, targets) if ranked and targets else []

    def overlaps(self, ranked: Entries, targets: Entries) -> list[dict[int, float]]:
        return overlaps(ranked, targets, self.params.iouType, min(self.params.iouThrs))

    def evaluateImg(
        self, image: int, category: int, areas: list[float], limit: int
    ) -> dict[str, Any] | None:
        targets, ranked = self._gts[image, category], self._dts[image, category]
        if not targets and not ranked:
            return None
        ignored = [
            bool(one['ignore']) or not areas[0] <= one['area'] <= areas[1] for one in targets
        ]
        outside = np.array([not areas[0] <= one['area'] <= areas[1] for one in ranked], bool)
        # A counted target comes before an ignored one, then the best IoU, then the later target.
        wishes = [
            (row, sorted(((not ignored[t], iou, t) for t, iou in near.items()), reverse=True))
            for row, near in enumerate(self.ious[image, category])
            if near
        ]
        matches = np.zeros((len(self.params.iouThrs), len(ranked)))
        passed_over = np.tile(outside, (len(matches), 1))
        for level, threshold in enumerate(np.minimum(self.params.iouThrs, 1 - 1e-10).tolist()):
            taken = set()
            for row, choices in wishes:
                for counted, iou, column in choices:
                    if iou >= threshold and column not in taken:
                        matches[level, row] = targets[column]['id']
                        passed_over[level, row] = not counted
                        if not targets[column]['iscrowd']:
                            taken.add(column)
                        break
        return {
            'image_id': image,
            'category_id': category,
            'aRng': areas,
            'dtMatches': matches,
            'dtScores': [one['score'] for one in ranked],
            'dtIgnore': passed_over,
            'gtIgnore': np.array(ignored, int),
        }
