"""COCO box scores by class."""

import io
import json
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.evaluation import CocoMetric
from mmdet.registry import METRICS
from pycocotools.cocoeval import COCOeval

from mmorbit.engine.scenes import is_scene
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import best_threshold, evaluate, summarize
from mmorbit.ops.rotated import any_turned, corners_around


@METRICS.register_module()
class ClasswiseCocoMetric(CocoMetric):
    """`AP50`, `AP` and `VOC_AP50` in percent, overall and by class, and zero when nothing is found.

    The truth comes from the dataset: list `instances` among `PackDetInputs`' `meta_keys`.
    Detections with `corners` add `rotated_AP50` and `rotated_AP`, against the truth's `corners`.

    Args:
        choose_threshold: Also report the score `threshold` with the best F1. For validation only.
        outfile_prefix: Where to keep the truth and detections as COCO files, as in `CocoMetric`.
    """

    default_prefix = 'score'

    def __init__(
        self,
        choose_threshold: bool = False,
        outfile_prefix: str | None = None,
        prefix: str | None = None,
    ) -> None:
        super().__init__(outfile_prefix=outfile_prefix, prefix=prefix)
        self.choose_threshold = choose_threshold
        self.evaluations: dict[str, COCOeval] = {}  # the latest, by their scores' prefix

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            if is_scene(sample) and not sample.get('scanned'):
                raise MMOrbitError(
                    f'{sample["img_path"]} is read in windows. Add dict(type="SceneHook") to the '
                    "config's custom_hooks."
                )
            scene = {
                'ori_shape': sample.get('scene_shape'),
                'instances': sample.get('scene_instances'),
            }
            super().process(data_batch, [sample | scene if 'scene_shape' in sample else sample])
            self.results[-1][0]['img_path'] = sample.get('img_path')
            if 'corners' in (found := sample['pred_instances']):
                self.results[-1][1]['corners'] = found['corners'].cpu().numpy()

    def compute_metrics(self, results: list[tuple[dict, dict]]) -> dict[str, Any]:
        self.cat_ids = list(range(len(self.dataset_meta['classes'])))
        truths, predictions = zip(*_with_unique_ids(results), strict=True)
        self.paths = {truth['img_id']: truth['img_path'] for truth in truths}
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
            prefix = self.outfile_prefix or str(Path(folder, 'results'))
            truth = json.loads(Path(self.gt_to_coco_json(truths, prefix)).read_bytes())
            files = self.results2json(predictions, prefix)
            found = {kind: json.loads(Path(file).read_bytes()) for kind, file in files.items()}
        metrics = self.score(truth := {'annotations': [], **truth}, found)
        rotates = any('corners' in one for one in predictions)
        true = [_corners_of(target) for one in truths for target in one['anns'] if rotates]
        if rotates and (self.choose_threshold or any_turned(true)):  # a checkpoint needs its score
            given = (row for one in predictions for row in one.get('corners', []))
            for entry, row in zip(
                truth['annotations'] + found['bbox'], [*true, *given], strict=True
            ):
                entry['corners'] = np.ravel(row).tolist()
            rotated = self.evaluations['rotated_'] = evaluate(truth, found['bbox'], 'rotated')
            metrics |= summarize(rotated, self.dataset_meta['classes'])
            metrics |= {'threshold': best_threshold(rotated)} if self.choose_threshold else {}
        return metrics | ({'targets': len(truth['annotations'])} if self.choose_threshold else {})

    def score(self, truth: dict[str, Any], found: dict[str, list[dict]]) -> dict[str, Any]:
        """`found` has COCO-style detections under `bbox` and, if there are masks, `segm`."""
        evaluation = self.evaluations[''] = evaluate(truth, found['bbox'])
        metrics = summarize(evaluation, self.dataset_meta['classes'])
        if self.choose_threshold:
            metrics['threshold'] = best_threshold(evaluation)
        return metrics


def _corners_of(target: dict[str, Any]) -> Any:
    """mmdet's own datasets have polygons at most."""
    if 'corners' not in target and isinstance(rings := target.get('mask'), list) and rings:
        return corners_around(np.concatenate(rings).reshape(-1, 2))
    return target.get('corners', [])


def _with_unique_ids(results: list[tuple[dict, dict]]) -> list[tuple[dict, dict]]:
    """The sets within a `ConcatDataset` each number their own images."""
    images = dict.fromkeys((truth['img_path'], truth['img_id']) for truth, _ in results)
    if len({number for _, number in images}) == len(images):
        return results
    numbers = {image: {'img_id': number} for number, image in enumerate(images)}
    return [
        (truth | (new := numbers[truth['img_path'], truth['img_id']]), found | new)
        for truth, found in results
    ]
