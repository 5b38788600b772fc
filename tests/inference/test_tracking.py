import numpy as np
import pytest

from mmorbit.inference.detections import Detection
from mmorbit.inference.tracking import PATIENCE, Tracker


def part(label, x, y, width, height, masks=True):
    mask = np.ones((height, width), bool) if masks else None
    return Detection(label, 0.9, (x, y, x + width, y + height), mask, (x, y))


@pytest.mark.parametrize('masks', [True, False])
@pytest.mark.parametrize('seed', range(3))
def test_ids_hold_through_motion_shuffling_and_absence(masks, seed):
    rng, tracker = np.random.default_rng(seed), Tracker()
    craft = [('body', 40, 0, 20, 20), ('wing', 0, 8, 38, 2), ('wing', 62, 8, 38, 2)]
    craft += [('antenna', 45, 22, 8, 8), ('antenna', 45, -10, 8, 8)]
    seen = set()
    for frame in range(40):  # a thin wing moves by more than its width, and comes back far away
        shown = [n for n in rng.permutation(5) if n != 1 + seed or not 10 < frame < 30]
        parts = [(craft[n][0], craft[n][1] + 4 * frame, craft[n][2] + 3 * frame) for n in shown]
        found = [part(*one, *craft[n][3:], masks) for n, one in zip(shown, parts, strict=True)]
        seen |= set(zip(shown, (one.track for one in tracker(found)), strict=True))
    assert sorted(track for _, track in seen) == [1, 2, 3, 4, 5]


def test_another_class_a_far_place_or_a_long_absence_gets_a_new_id():
    tracker, wing = Tracker(), part('wing', 0, 0, 9, 9)
    frames = [[wing], [part('body', 0, 0, 9, 9)], [part('wing', 90, 0, 9, 9)], [wing]]
    frames += [[]] * (PATIENCE + 1) + [[wing]]
    assert [one.track for found in frames for one in tracker(found)] == [1, 2, 3, 1, 4]
