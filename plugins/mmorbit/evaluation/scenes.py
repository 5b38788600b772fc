"""Puts the results of a scene's windows back together, so that it is scored whole."""

from collections import defaultdict
from typing import Any

import numpy as np

from mmorbit.fitting.framing import EDGE, cut_sides, longer_side, owned_by
from mmorbit.inference.detections import Detection, boxes_within
from mmorbit.inference.merging import Sighting, distinct
from mmorbit.labels.runs import placed_in

COLUMNS = ('bboxes', 'scores', 'labels', 'masks', 'mask_scores')

Result = tuple[dict[str, Any], dict[str, Any]]  # truth and prediction, as CocoMetric keeps them


def to_scene(result: Result, sample: dict[str, Any]) -> Result:
    """Move a window's detections into its scene, and mark those that its core is to answer for."""
    truth, found = result
    window = tuple(sample['window'])
    boxes = found['bboxes'] + np.tile(window[:2], 2).astype(np.float32)
    moved = {**found, 'bboxes': boxes, 'window': window, 'owned': owned_by(boxes, sample['core'])}
    height, width = shape = sample['scene_shape']
    if 'masks' in moved and window != (0, 0, width, height):
        moved['masks'] = [placed_in(runs, window[:2], shape) for runs in moved['masks']]
    return {**truth, 'anns': sample['scene_instances'], 'height': height, 'width': width}, moved


def merge_scenes(results: list[Result]) -> list[Result]:
    scenes = defaultdict(list)
    for result in results:
        scenes[result[0]['img_id']].append(result)
    return [_merged(windows) for windows in scenes.values()]


def _merged(windows: list[Result]) -> Result:
    first_truth, first_found = windows[0]
    if len(windows) == 1:
        return first_truth, _chosen(first_found, first_found.get('owned', slice(None)))
    sightings: dict[int, Sighting] = {}
    first_row = 0
    for _, found in windows:
        seen = _sightings(found, first_truth['height'], first_truth['width'])
        sightings |= {first_row + row: seen[row] for row in seen}
        first_row += len(found['scores'])
    kept = np.array([*sightings], int)[distinct([*sightings.values()])]
    keys = (key for key in COLUMNS if key in first_found)
    columns = {key: np.concatenate([found[key] for _, found in windows]) for key in keys}
    return (
        {**first_truth, 'anns': [target for truth, _ in windows for target in truth['anns']]},
        _chosen(first_found | columns, kept),
    )


def _sightings(found: dict[str, Any], height: int, width: int) -> dict[int, Sighting]:
    """By row. A box of no area has none."""
    window, boxes = found['window'], found['bboxes']
    cut = cut_sides(boxes, window, (0, 0, width, height), EDGE * longer_side(window))
    return {
        row: Sighting(
            Detection(str(found['labels'][row]), found['scores'][row], box),
            window,
            found['owned'][row],
            cut[row].any(),
        )
        for row, box in boxes_within(boxes, height, width)
    }


def _chosen(found: dict[str, Any], rows: np.ndarray | slice) -> dict[str, Any]:
    return found | {key: np.asarray(found[key])[rows] for key in COLUMNS if key in found}
