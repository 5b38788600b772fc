"""Which detections of overlapping windows are the same target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from mmorbit.inference.detections import Detection
from mmorbit.structures import Window

SAME_TARGET_IOU = 0.5  # as two windows see it


@dataclass(frozen=True)
class WindowDetection:
    """A detection in one `window`, which answers for it if it is `owned`."""

    detection: Detection
    window: Window
    owned: bool
    cut: bool


def distinct(candidates: Sequence[WindowDetection]) -> list[int]:
    """The number of one candidate for each target.

    It cancels only its best match in each other window, so neighbours stay.
    """
    corners = np.reshape([one.detection.box for one in candidates], (-1, 4))
    boxes = shapely.STRtree(shapely.box(*corners.T))
    kept, settled = [], set()
    ranks = [(one.cut, -one.detection.score) for one in candidates]
    for number in sorted(range(len(candidates)), key=ranks.__getitem__):
        if number in settled or not candidates[number].owned:
            continue
        kept.append(number)
        target = candidates[number].detection
        best: dict[Window, tuple[float, int]] = {}
        for other in boxes.query(boxes.geometries[number]).tolist():
            seen = candidates[other]
            if seen.detection == target:  # one window may be looked at twice
                settled.add(other)
            if seen.window != candidates[number].window and seen.detection.label == target.label:
                likeness = (share_inside if seen.cut else _iou)(seen.detection, target)
                if likeness > SAME_TARGET_IOU:
                    best[seen.window] = max(best.get(seen.window, (0, 0)), (likeness, other))
        settled.update(other for _, other in best.values())
    return kept


def share_inside(part: Detection, whole: Detection) -> float:
    return (part.shape & whole.shape).area / part.shape.area


def _iou(one: Detection, other: Detection) -> float:
    shared = (one.shape & other.shape).area
    return shared / (one.shape.area + other.shape.area - shared)
