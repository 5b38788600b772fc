"""Keeping a detection's id from frame to frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmorbit.inference.detections import Detection
from mmorbit.structures import Instances, centres_of

PATIENCE = 30  # frames for which a lost id is kept
FADING = 0.97  # of a lost id's claim, for each frame
NEARNESS_WEIGHT = 0.2  # beside IoU, which is 0 for a thin part that has moved by its width
MAX_GROWTH = 4.0  # in area, for a match by nearness alone


class Tracker:
    """Matches each frame's detections to the latest of each id, by class, overlap and nearness.

    A lost id moves with those that are still seen, as the parts of one craft do.
    """

    def __init__(self) -> None:
        self.latest = _instances([])
        self.ids, self.ages = np.zeros(0, int), np.zeros(0, int)
        self.count = 0

    def __call__(self, detections: Sequence[Detection]) -> list[Detection]:
        """The next frame's detections, each with its `track`, which counts from 1."""
        ids = self._ids(_instances(detections)).tolist()
        return [replace(one, track=track) for one, track in zip(detections, ids, strict=True)]

    def _ids(self, found: Instances) -> np.ndarray:
        likeness = _likeness(self.latest, found) * FADING ** self.ages[:, None]
        old, new = linear_sum_assignment(likeness, maximize=True)
        old, new = old[matched := likeness[old, new] > 0], new[matched]
        ids = np.zeros(len(found), int)
        ids[new], fresh = self.ids[old], len(found) - len(new)
        ids[ids == 0], self.count = self.count + 1 + np.arange(fresh), self.count + fresh

        lost = ~np.isin(self.ids, ids) & (self.ages < PATIENCE)
        steps = centres_of(found[new].boxes) - centres_of(self.latest[old].boxes)
        x, y = np.rint(np.median(steps, axis=0)).astype(int).tolist() if len(old) else (0, 0)
        self.latest = Instances.joined([self.latest[lost].moved(x, y), found])
        self.ids = np.r_[self.ids[lost], ids]
        self.ages = np.r_[self.ages[lost] + 1, np.zeros(len(found), int)]
        return ids


def _instances(found: Sequence[Detection]) -> Instances:
    boxes = np.reshape([one.box for one in found], (-1, 4))
    masks = np.array([mask for one in found if (mask := one.placed_mask)], object)
    return Instances(boxes, np.array([one.label for one in found], object), masks=masks)


def _likeness(before: Instances, now: Instances) -> np.ndarray:
    likeness = np.zeros((len(before), len(now)))
    rows, columns = np.nonzero(before.labels[:, None] == now.labels)
    if len(rows):
        one, other = before[rows], now[columns]
        shared, areas = one.shared_with(other), np.array([one.areas, other.areas])
        reach = np.linalg.norm(one.boxes[:, 2:] - one.boxes[:, :2], axis=1)
        apart = np.linalg.norm(centres_of(one.boxes) - centres_of(other.boxes), axis=1)
        nearness = 1 - apart / reach
        nearness = nearness.clip(0) * (areas.max(axis=0) < MAX_GROWTH * areas.min(axis=0))
        likeness[rows, columns] = shared / (areas.sum(axis=0) - shared) + NEARNESS_WEIGHT * nearness
    return likeness
