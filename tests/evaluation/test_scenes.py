import numpy as np
import pytest

from mmorbit.evaluation.scenes import merge_scenes, to_scene
from mmorbit.fitting.framing import grid

SHAPE = HEIGHT, WIDTH = 100, 250  # three windows, which overlap from 75 to 100 and 150 to 175


def scored_boxes(boxes):
    """What is left of a detector's that reports, in each window, its part of every box."""
    results, boxes = [], np.array(boxes, np.float32)
    for window, core in grid((0, 0, WIDTH, HEIGHT), 100):
        seen = boxes[(boxes[:, 0] <= window[2]) & (boxes[:, 2] >= window[0])]
        seen = seen.clip(window[:2] * 2, window[2:] * 2) - window[:2] * 2
        found = dict(bboxes=seen, scores=np.ones(len(seen)), labels=np.zeros(len(seen), int))
        sample = dict(window=window, core=core, scene_shape=SHAPE, scene_instances=[])
        results.append(to_scene(({'img_id': 0}, found), sample))
    ((_, merged),) = merge_scenes(results)
    return sorted(merged['bboxes'].tolist())


@pytest.mark.parametrize('x', range(0, 225, 7))
def test_ships_side_by_side_are_both_scored_wherever_they_lie(x):
    boxes = [[x, 10, x + 20, 30], [x + 3, 10, x + 23, 30]]  # as those of two slanting hulls are
    assert scored_boxes(boxes) == boxes


def test_a_ship_that_two_windows_cut_is_scored_once():
    assert len(scored_boxes([[60, 10, 115, 20]])) == 1


def test_boxes_of_no_area_are_left_out():
    assert scored_boxes([[80, 0, 95, 0]]) == []
