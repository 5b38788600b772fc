"""Puts the results of a scene's windows back together, so that it is scored whole."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torchvision.ops import batched_nms

from mmorbit.fitting.framing import centred_in

CORE_MARGIN = 4  # pixels; two windows may place one target's centre a little differently
SAME_TARGET_IOU = 0.5
COLUMNS = ('bboxes', 'scores', 'labels')

Result = tuple[dict[str, Any], dict[str, Any]]  # truth and prediction, as CocoMetric keeps them


def to_scene(result: Result, sample: dict[str, Any]) -> Result:
    """Move a window's detections into its scene, and keep those that its core is to answer for."""
    truth, found = result
    boxes = found['bboxes'] + np.tile(sample['window'][:2], 2).astype(np.float32)
    x1, y1, x2, y2 = sample['core']
    kept = centred_in(
        boxes, (x1 - CORE_MARGIN, y1 - CORE_MARGIN, x2 + CORE_MARGIN, y2 + CORE_MARGIN)
    )
    moved = {**found, 'bboxes': boxes}
    return (
        {**truth, 'anns': sample['scene_instances']},
        {'img_id': found['img_id'], **{key: moved[key][kept] for key in COLUMNS}},
    )


def merge_scenes(results: list[Result]) -> list[Result]:
    scenes = defaultdict(list)
    for result in results:
        scenes[result[0]['img_id']].append(result)
    return [windows[0] if len(windows) == 1 else _merged(windows) for windows in scenes.values()]


def _merged(windows: list[Result]) -> Result:
    first_truth, first_found = windows[0]
    columns = {key: np.concatenate([found[key] for _, found in windows]) for key in COLUMNS}
    kept = batched_nms(*map(torch.from_numpy, columns.values()), SAME_TARGET_IOU).numpy()
    return (
        {**first_truth, 'anns': [target for truth, _ in windows for target in truth['anns']]},
        {**first_found, **{key: values[kept] for key, values in columns.items()}},
    )
