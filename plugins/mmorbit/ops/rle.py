"""Masks as COCO's run lengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from mmorbit.structures import Mask, Target

Runs = dict[str, Any]


def target_of_mask(label: str, mask: np.ndarray) -> Target:
    return _target_of_runs(label, coco_mask.encode(np.asfortranarray(mask, np.uint8)))


def united(targets: Sequence[Target], shape: tuple[int, int]) -> Target:
    """Of targets that have runs, under the first one's label."""
    runs: Any = [{'size': list(shape), 'counts': target.runs} for target in targets]
    return _target_of_runs(targets[0].label, coco_mask.merge(runs))


def _target_of_runs(label: str, runs: Any) -> Target:
    x, y, width, height = coco_mask.toBbox(runs).tolist()
    return Target(label, (x, y, x + width, y + height), runs=runs['counts'].decode())


def runs_of(mask: Mask, shape: tuple[int, int]) -> Runs:
    """Within a scene of `shape`, whose pixels are never laid out in memory."""
    columns, rows = np.nonzero(np.diff(mask.pixels.T.astype(np.int8), prepend=0, append=0))
    changes = (columns + mask.window[0]) * shape[0] + rows + mask.window[1]
    counts = np.diff(changes, prepend=0, append=shape[0] * shape[1])
    runs = coco_mask.frPyObjects({'counts': counts.tolist(), 'size': list(shape)}, *shape)
    return {'size': runs['size'], 'counts': runs['counts'].decode()}
