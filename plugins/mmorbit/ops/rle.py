"""Masks as COCO's run lengths."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from mmorbit.structures import Mask, Target

Runs = dict[str, Any]


def target_of_mask(label: str, mask: np.ndarray) -> Target:
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    x, y, width, height = coco_mask.toBbox(runs).tolist()
    return Target(label, (x, y, x + width, y + height), runs=runs['counts'].decode())


def runs_of(mask: Mask, shape: tuple[int, int]) -> Runs:
    """Within a scene of `shape`, whose pixels are never laid out in memory."""
    columns, rows = np.nonzero(np.diff(mask.pixels.T.astype(np.int8), prepend=0, append=0))
    changes = (columns + mask.window[0]) * shape[0] + rows + mask.window[1]
    counts = np.diff(changes, prepend=0, append=shape[0] * shape[1])
    runs = coco_mask.frPyObjects({'counts': counts.tolist(), 'size': list(shape)}, *shape)
    return {'size': runs['size'], 'counts': runs['counts'].decode()}
