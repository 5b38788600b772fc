"""Masks as COCO's run lengths."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from mmorbit.structures import Target

Runs = dict[str, Any]


def target_of_mask(label: str, mask: np.ndarray) -> Target:
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    x, y, width, height = coco_mask.toBbox(runs).tolist()
    return Target(label, (x, y, x + width, y + height), runs=runs['counts'].decode())


def placed_in(runs: Runs, corner: tuple[int, int], shape: tuple[int, int]) -> Runs:
    """A window's mask within a scene of `shape`, whose pixels are never laid out in memory."""
    columns, rows = np.nonzero(np.diff(coco_mask.decode(runs).T, prepend=0, append=0))
    changes = (columns + corner[0]) * shape[0] + rows + corner[1]
    counts = np.diff(changes, prepend=0, append=shape[0] * shape[1])
    return coco_mask.frPyObjects({'counts': counts.tolist(), 'size': list(shape)}, *shape)
