"""COCO's whole summary of a matching: by size, class and subset, with intervals on AP."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pycocotools.cocoeval import COCOeval

SIZES: dict[str, list[float]] = {
    '': [0, np.inf],
    '_small': [0, 32**2],
    '_medium': [32**2, 96**2],
    '_large': [96**2, np.inf],
}
RECALL_CAPS = (1, 10, 100)
RECALL_STEPS = np.linspace(0, 1, 101)
RESAMPLES, RESAMPLES_AT_ONCE = 1000, 50


class Matches(NamedTuple):
    """One class's detections, best first, with their `images` and `places` within those.

    `hits` and `counted` have a row for each IoU threshold; `targets` counts each image's.
    """

    images: np.ndarray
    places: np.ndarray
    hits: np.ndarray
    counted: np.ndarray
    targets: np.ndarray

    def average_precisions(self, weights: np.ndarray) -> np.ndarray:
        """By IoU threshold, for each row of `weights`: how many times each image counts."""
        targets, areas = (weights @ self.targets)[:, None], []
        drawn = weights.any(axis=0)[self.images]
        for hits, counted in zip(self.hits & drawn, self.counted & drawn, strict=True):
            counted[np.flatnonzero(hits).max(initial=-1) + 1 :] = False  # most, and of no account
            right = weights[:, self.images[hits]].cumsum(axis=1)
            found = weights[:, self.images[counted]].cumsum(axis=1)[:, hits[counted]]
            best = np.maximum.accumulate((right / found.clip(1))[:, ::-1], axis=1)[:, ::-1]
            reached = RECALL_STEPS.searchsorted(right / targets.clip(1), 'right')
            areas.append((best * np.diff(reached, prepend=0)).sum(axis=1) / len(RECALL_STEPS))
        return np.where(targets, 100 * np.transpose(areas), np.nan)

    def recall(self, chosen: np.ndarray, cap: float = np.inf) -> float:
        kept = chosen[self.images] & (self.places < cap)
        return 100 * self.hits[:, kept].sum(axis=1).mean() / self.targets[chosen].sum()


def full_summary(
    evaluations: Mapping[str, COCOeval],
    classes: Sequence[str],
    subsets: Mapping[str, Collection[int]],
) -> dict[str, Any]:
    """Percentages overall, `per_class` and for `subsets` of image ids.

    An evaluation's key goes before the names of its scores. A score with no targets is left out.
    """
    summary: dict[str, Any] = {'per_class': {}, 'subsets': {name: {} for name in subsets}}
    for prefix, evaluation in evaluations.items():
        images, categories = evaluation.params.imgIds, evaluation.params.catIds
        matches = [
            {size: _matches(evaluation, category, areas) for size, areas in SIZES.items()}
            for category in categories
        ]
        parts = [(summary['subsets'][name], members) for name, members in subsets.items()]
        for part, members in [(summary, images), *parts]:
            chosen = np.isin(images, list(members))
            rows = [_of_class(sizes, chosen) for sizes in matches]
            keys = dict.fromkeys(key for row in rows for key in row)
            scores = {key: fmean(row[key] for row in rows if key in row) for key in keys}
            scores |= _intervals([sizes[''] for sizes in matches], chosen) if scores else {}
            part |= {'images': int(chosen.sum())} | _prefixed(prefix, scores)
            for name, row in zip(classes, rows, strict=True):
                if row and part is summary:
                    summary['per_class'].setdefault(name, {}).update(_prefixed(prefix, row))
    return summary


def _prefixed(prefix: str, scores: Mapping[str, Any]) -> dict[str, float]:
    return {prefix + key: float(value) for key, value in scores.items()}


def _matches(evaluation: COCOeval, category: int, areas: list[float]) -> Matches:
    limit, none = evaluation.params.maxDets[-1], np.zeros((len(evaluation.params.iouThrs), 0))
    blank: dict[str, Any] = {
        'dtScores': [],
        'dtMatches': none,
        'dtIgnore': none,
        'gtIgnore': np.zeros(0),
    }
    images = [
        evaluation.evaluateImg(image, category, areas, limit) or blank
        for image in evaluation.params.imgIds
    ]
    scores, matched, ignored = (
        np.hstack([image[key] for image in images]) for key in ('dtScores', 'dtMatches', 'dtIgnore')
    )
    counts, order = [len(image['dtScores']) for image in images], np.argsort(-scores, kind='stable')
    return Matches(
        np.repeat(np.arange(len(images)), counts)[order],
        np.hstack([np.arange(count) for count in counts])[order],
        ((matched > 0) & (ignored == 0))[:, order],
        (ignored == 0)[:, order],
        np.array([np.sum(image['gtIgnore'] == 0) for image in images]),
    )


def _of_class(sizes: dict[str, Matches], chosen: np.ndarray) -> dict[str, float]:
    scores = {}
    for size, matches in sizes.items():
        if matches.targets[chosen].any():
            (precisions,) = matches.average_precisions(chosen[None].astype(int))
            if not size:
                scores = {'AP50': precisions[0], 'AP': precisions.mean(), 'AP75': precisions[5]}
                scores |= {f'AR{cap}': matches.recall(chosen, cap) for cap in RECALL_CAPS}
            scores |= {f'AP{size}': precisions.mean(), f'AR{size}': matches.recall(chosen)}
    return scores


def _intervals(classes: list[Matches], chosen: np.ndarray) -> dict[str, float]:
    """The middle 95% of AP over sets of as many images, drawn from these with replacement."""
    if (count := chosen.sum()) < 2:
        return {}
    rng, drawn = np.random.default_rng(0), []
    has_targets = np.any([one.targets for one in classes], axis=0)
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        weights = np.zeros((RESAMPLES_AT_ONCE, len(chosen)), int)
        weights[:, chosen] = rng.multinomial(count, np.full(count, 1 / count), len(weights))
        weights = weights[weights[:, has_targets].any(axis=1)]
        drawn.append(np.nanmean([one.average_precisions(weights) for one in classes], axis=0))
    precisions = np.vstack(drawn)
    return {
        f'{name}_{end}': np.percentile(values, percent)
        for name, values in (('AP', precisions.mean(axis=1)), ('AP50', precisions[:, 0]))
        for end, percent in (('low', 2.5), ('high', 97.5))
    }
