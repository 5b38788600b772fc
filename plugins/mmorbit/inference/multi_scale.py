"""Multi-scale testing: a chip is seen at several scales, which vote on each target."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely

from mmorbit.inference.scaling import LONGEST
from mmorbit.ops.cropping import merged, widened
from mmorbit.ops.rotated import mean_corners
from mmorbit.structures import Instances, Window

# Fixed scores, so that the user's threshold does not change the means.
LEAST_VOTE, LEAST_CANDIDATE = 0.05, 0.1
MARGIN = 32  # pixels around a candidate
SAME_TARGET_IOU = 0.45


def find_at_scales(
    look: Callable[[Window, float], Instances], frame: Window, scales: list[float]
) -> Instances:
    """Enlarging costs most, so only what is around the other scales' candidates is enlarged."""
    whole = {scale: look(frame, scale) for scale in scales if scale <= max(min(scales), 1)}
    seen = Instances.joined([*whole.values()])
    small = seen.boxes[(seen.scores >= LEAST_CANDIDATE) & (_lengths(seen) <= LONGEST)]
    crops = [widened(box, 0, frame) for box in merged(small + MARGIN * np.array([-1, -1, 1, 1]))]
    enlarged = {
        scale: Instances.joined([Instances(), *(look(crop, scale) for crop in crops)])
        for scale in scales
        if scale not in whole
    }
    return voted(whole, enlarged)


def voted(whole: dict[float, Instances], enlarged: dict[float, Instances]) -> Instances:
    """A target has its best match at each scale. Its score is their mean, with 0 for a miss.

    An enlarged view has no say on a target that it makes too long.
    """
    views = [*whole.values(), *enlarged.values()]
    longest = np.array([np.inf] * len(whole) + [LONGEST / scale for scale in enlarged])
    found, sources = Instances.joined(views), np.repeat(range(len(views)), [*map(len, views)])
    shapes, lengths = shapely.box(*found.boxes.T), _lengths(found)
    tree, free, means = shapely.STRtree(shapes), np.ones(len(found), bool), [Instances()]
    for leader in np.argsort(-found.scores, kind='stable'):
        if not free[leader]:
            continue
        near = tree.query(shape := shapes[leader])
        near = near[free[near] & (found.labels[near] == found.labels[leader])]
        near = near[sources[near] != sources[leader]]
        shared = shapely.area(shapes[near] & shape)
        ious = shared / (shapely.area(shapes[near]) + shape.area - shared)
        alike = near[np.argsort(-ious)[: (ious > SAME_TARGET_IOU).sum()]]
        members = np.r_[leader, alike[np.unique(sources[alike], return_index=True)[1]]]
        free[members], has_say = False, lengths[leader] <= longest
        if votes := found[members[has_say[sources[members]]]]:
            means.append(_mean_of(votes, has_say.sum()))
    return Instances.joined(means)


def _mean_of(votes: Instances, voters: int) -> Instances:
    weights = votes.scores**2
    return replace(
        votes[:1],
        boxes=np.average(votes.boxes, 0, weights, keepdims=True),
        scores=votes.scores.sum(keepdims=True) / voters,
        corners=mean_corners(votes.corners, weights)[None] if len(votes.corners) else votes.corners,
    )


def _lengths(found: Instances) -> np.ndarray:
    return np.asarray((found.boxes[:, 2:] - found.boxes[:, :2]).max(axis=1))
