"""Which detections of overlapping windows are the same target."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import shapely

from mmorbit.structures import Instances

SAME_TARGET_IOU = 0.5  # as two windows see it


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates(Instances):
    """Each was found in one of `windows`, which answers for it if it is `owned`.

    `cuts` tells whether that window's left, top, right and bottom edges may have cut it.
    """

    windows: np.ndarray
    owned: np.ndarray
    cuts: np.ndarray

    @property
    def cut(self) -> np.ndarray:
        return np.asarray(self.cuts.any(axis=1))


def distinct(found: Candidates) -> Candidates:
    """One for each target. It cancels only its best match in each window, so neighbours stay."""
    boxes = shapely.box(*found.boxes.T)
    pairs = shapely.STRtree(boxes).query(boxes)
    one, other = pairs[:, np.not_equal(*pairs) & np.equal(*found.labels[pairs])]
    twins = (found.boxes[one] == found.boxes[other]).all(axis=1)  # a window may be seen twice
    twins &= found.scores[one] == found.scores[other]
    apart = (found.windows[one] != found.windows[other]).any(axis=1)
    cancels = defaultdict(list)
    for number, twin in zip(one[twins], other[twins], strict=True):
        cancels[number].append(twin)

    one, other, areas = one[apart], other[apart], found.areas
    shared = found[one].shared_with(found[other])
    likeness = shared / (areas[other] + np.where(found.cut[other], 0, areas[one] - shared))
    order = np.lexsort((other, likeness))
    alike = order[likeness[order] > SAME_TARGET_IOU]  # the best of a window comes last
    best = {(one[pair], *found.windows[other[pair]]): other[pair] for pair in alike}
    for (number, *_), match in best.items():
        cancels[number].append(match)

    kept, settled = [], ~found.owned
    for number in np.lexsort((-found.scores, found.cut)):
        if not settled[number]:
            kept.append(number)
            settled[cancels[number]] = True
    return found[kept]
