"""Precision, recall and F1 of instance masks."""

import math
from typing import Any

from mmdet.registry import METRICS
from mmengine.logging import MessageHub

from mmorbit.compat.renamed import renamed
from mmorbit.engine.metrics.boxes import ClasswiseCocoMetric
from mmorbit.evaluation.outcomes import confusion_matrix, outcomes, pooled_rates
from mmorbit.evaluation.pixels import pixel_ious
from mmorbit.evaluation.scores import DEFAULT_THRESHOLD, best_threshold, evaluate, summarize

MODEL_THRESHOLD = 'model_threshold'  # the message hub's entry for that of the loaded weights
AREAS = {'small': (0, 32**2), 'medium': (32**2, 96**2), 'large': (96**2, math.inf)}  # COCO's


@METRICS.register_module()
class MaskF1Metric(ClasswiseCocoMetric):
    """Adds `mask_AP`, `mask_AP50`, `precision`, `recall`, `F1` and `confusion` to the box scores.

    A match is the same class at mask IoU 0.5, and counts are pooled over the classes. `confusion`
    has the truth by row and detections by column, with the background last in both. `F1_small`,
    `F1_medium` and `F1_large` are for those of COCO's sizes that occur. `IoU` is by pixel.

    Args:
        threshold: The least score that counts, unless `choose_threshold` is set. By default it is
            the one that validation chose for the loaded checkpoint.
        min_area: Smaller parts are ignored in the counts, with the detections that match them
            and unmatched detections as small. AP covers parts of every size.
    """

    @renamed(least_pixels='min_area')
    def __init__(self, threshold: float | None = None, min_area: int = 20, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold, self.min_area = threshold, min_area

    def score(self, truth: dict[str, Any], found: dict[str, list[dict]]) -> dict[str, Any]:
        if 'segm' not in found:
            raise ValueError('MaskF1Metric needs a model that predicts masks.')
        classes = self.dataset_meta['classes']
        boxes = self.evaluations[''] = evaluate(truth, found['bbox'])
        metrics: dict[str, Any] = summarize(boxes, classes)
        masks = self.evaluations['mask_'] = evaluate(truth, found['segm'], 'segm', self.min_area)
        for key, value in summarize(masks, classes).items():
            if key.startswith('AP'):
                metrics[f'mask_{key}'] = value

        threshold = best_threshold(masks) if self.choose_threshold else self.threshold
        if threshold is None:
            hub = MessageHub.get_current_instance()
            threshold = hub.get_info(MODEL_THRESHOLD, DEFAULT_THRESHOLD)
        metrics |= pixel_ious(masks, classes, threshold)
        results = outcomes(masks, threshold)
        for size, (low, high) in AREAS.items():
            if some := [one for one in results if low <= one.area < high]:
                metrics[f'F1_{size}'] = pooled_rates(confusion_matrix(some, len(classes)))['F1']
        matrix = confusion_matrix(results, len(classes))
        return (
            metrics | pooled_rates(matrix) | {'threshold': threshold, 'confusion': matrix.tolist()}
        )
