"""All that the report says about one evaluation, as plain values that JSON can hold."""

from typing import Any

import numpy as np
from pycocotools.cocoeval import COCOeval

from mmorbit.engine.report.pictures import crops
from mmorbit.evaluation.outcomes import BACKGROUND, confusion_matrix, outcomes, pooled_rates
from mmorbit.evaluation.scores import rank, summarize

GALLERY = 12
CURVE_POINTS = 300


def make_scorecard(
    evaluation: COCOeval, dataset: Any, paths: dict[int, str], threshold: float, name: str
) -> dict[str, Any]:
    classes = list(dataset.metainfo['classes'])
    results = outcomes(evaluation, threshold)
    matrix = confusion_matrix(results, len(classes))
    missed = [one for one in results if one.truth not in (BACKGROUND, one.found)]
    # The worst were seen least and, among those, are largest.
    missed.sort(key=lambda one: (one.score, -one.box[2] * one.box[3]))
    false = sorted((one for one in results if one.truth == BACKGROUND), key=lambda one: -one.score)
    shown = missed[:GALLERY] + false[:GALLERY]
    gallery = crops(dataset, shown, paths)
    for entry, one in zip(gallery, shown, strict=True):
        if one.truth == BACKGROUND:
            entry['caption'] = f'{classes[one.found]}, score {one.score:.2f}'
        elif one.found == BACKGROUND:
            entry['caption'] = f'{classes[one.truth]}, best score {one.score:.2f}'
        else:
            entry['caption'] = f'{classes[one.truth]} taken for {classes[one.found]}'

    curves = {}
    for label, ranking in zip(classes, rank(evaluation).values(), strict=True):
        if ranking.targets:
            hits = np.flatnonzero(ranking.hits)
            kept = hits[:: -max(len(hits) // CURVE_POINTS, 1)][::-1]
            curves[label] = [ranking.recall[kept].tolist(), ranking.precision[kept].tolist()]
    return {
        'name': name,
        'images': len(evaluation.params.imgIds),
        'classes': classes,
        'scores': summarize(evaluation, classes),
        'threshold': threshold,
        'of_masks': evaluation.params.iouType == 'segm',
        **pooled_rates(matrix),
        'confusion': matrix.tolist(),
        'curves': curves,
        'miss_count': len(missed),
        'misses': gallery[: len(missed[:GALLERY])],
        'false_alarm_count': len(false),
        'false_alarms': gallery[len(missed[:GALLERY]) :],
    }
