"""Puts the results of a scene's windows back together, so that it is scored whole."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torchvision.ops import batched_nms

from mmorbit.fitting.framing import SAME_TARGET_IOU, owned_by
from mmorbit.labels.runs import placed_in

COLUMNS = ('bboxes', 'scores', 'labels', 'masks')

Result = tuple[dict[str, Any], dict[str, Any]]  # truth and prediction, as CocoMetric keeps them


def to_scene(result: Result, sample: dict[str, Any]) -> Result:
    """Move a window's detections into its scene, and keep those that its core is to answer for."""
    truth, found = result
    boxes = found['bboxes'] + np.tile(sample['window'][:2], 2).astype(np.float32)
    moved = _chosen({**found, 'bboxes': boxes}, owned_by(boxes, sample['core']))
    height, width = shape = sample['scene_shape']
    if 'masks' in moved and sample['window'] != (0, 0, width, height):
        moved['masks'] = [placed_in(runs, sample['window'][:2], shape) for runs in moved['masks']]
    return {**truth, 'anns': sample['scene_instances'], 'height': height, 'width': width}, moved


def merge_scenes(results: list[Result]) -> list[Result]:
    scenes = defaultdict(list)
    for result in results:
        scenes[result[0]['img_id']].append(result)
    return [windows[0] if len(windows) == 1 else _merged(windows) for windows in scenes.values()]


def _merged(windows: list[Result]) -> Result:
    first_truth, first_found = windows[0]
    keys = (key for key in COLUMNS if key in first_found)
    columns = {key: np.concatenate([found[key] for _, found in windows]) for key in keys}
    ranked = (torch.from_numpy(columns[key]) for key in ('bboxes', 'scores', 'labels'))
    kept = batched_nms(*ranked, SAME_TARGET_IOU).numpy()
    return (
        {**first_truth, 'anns': [target for truth, _ in windows for target in truth['anns']]},
        _chosen(first_found | columns, kept),
    )


def _chosen(found: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
    return found | {key: np.asarray(found[key])[rows] for key in COLUMNS if key in found}
