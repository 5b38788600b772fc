import numpy as np
import pytest
import shapely
import torch
from mmdet.models.utils import weighted_boxes_fusion
from mmengine import load
from PIL import Image

import mmorbit
from label_writers import put
from mmorbit.inference.multi_scale import find_at_scales, voted
from mmorbit.ops.rotated import RECTANGLE, mean_corners, polygon_ious
from mmorbit.structures import Instances

SHIPS = [(40, 50, 80, 62), (300, 200, 312, 236), (200, 100, 212, 106)]


def view(*rows, label=0):
    rows = np.reshape(rows, (-1, 5)).astype(float)
    return Instances(rows[:, :4], np.full(len(rows), label), rows[:, 4])


@pytest.mark.parametrize('seed', range(5))
def test_scores_are_those_of_weighted_boxes_fusion(seed):
    rng = np.random.default_rng(seed)
    boxes = 50 * np.arange(12)[:, None] + (0, 0, 30, 20)
    views = [
        view(np.c_[boxes + rng.normal(0, 0.5, boxes.shape), rng.uniform(0.1, 1, 12)])[kept]
        for kept in rng.random((3, 12)) < 0.7
    ]
    columns = ([getattr(one, name) for one in views] for name in ('boxes', 'scores', 'labels'))
    wanted, scores, _ = weighted_boxes_fusion(*([*map(torch.tensor, one)] for one in columns))
    found = voted(dict(enumerate(views)), {}).ranked()
    assert found.scores == pytest.approx(scores.numpy(), abs=1e-5)
    assert found.boxes == pytest.approx(wanted.numpy(), abs=0.5)  # ours weighs by the square


def test_neighbours_and_other_classes_stay_apart():
    raft = view((0, 0, 40, 40, 0.9), (6, 6, 46, 46, 0.6))
    found = voted({0.7: raft, 1: raft[::-1], 0.5: view((0, 0, 40, 40, 0.3), label=1)}, {}).ranked()
    assert found.scores == pytest.approx([0.6, 0.4, 0.1])
    assert found.boxes[:2] == pytest.approx(raft.boxes)


def test_an_enlarged_view_has_no_say_on_a_long_ship():
    ships = view((0, 0, 100, 20, 0.8), (200, 0, 230, 8, 0.8))
    found = voted({1: ships}, {2: view((0, 0, 80, 20, 0.2), (300, 0, 400, 20, 0.9))}).ranked()
    assert found.scores == pytest.approx([0.8, 0.4])
    assert found.boxes == pytest.approx(ships.boxes)


@pytest.mark.parametrize(
    ('seen', 'crops'), [([], []), ([(10, 90, 30, 99, 0.5)], [(0, 58, 62, 131)])]
)
def test_only_what_is_around_candidates_is_enlarged(seen, crops):
    looks, frame = [], (0, 0, 800, 800)

    def look(window, scale):
        looks.append((window, scale))
        return view(*seen)

    assert len(find_at_scales(look, frame, [1, 2])) == len(seen)
    assert looks == [(frame, 1), *((crop, 2) for crop in crops)]


def test_a_mean_of_rotated_boxes_does_not_depend_on_their_first_corners():
    rng = np.random.default_rng(0)
    for angle in rng.uniform(0, 360, 20):
        boxes = [
            shapely.affinity.rotate(shapely.Polygon(RECTANGLE * (length, 8)), angle)
            for length in (30, 50, 40)
        ]
        *votes, mean = (shapely.get_coordinates(box)[:4] for box in boxes)
        votes = np.array([np.roll(one, rng.integers(4), axis=0).ravel() for one in votes])
        assert polygon_ious(mean_corners(votes, np.ones(2)), mean) == pytest.approx(1)


def test_the_threshold_only_filters(hulls):
    low, high = (mmorbit.Detector('sar-ships', score_thr=thr)(hulls(SHIPS)) for thr in (0.05, 0.4))
    assert [(one.box, one.score) for one in high] == [(one.box, one.score) for one in low[:3]]


def test_a_given_scale_is_the_only_one(hulls):
    plain, image = mmorbit.Detector('sar-ships'), hulls(SHIPS)
    voting = [one.score for one in plain(image)]
    given = [one.score for one in mmorbit.Detector('sar-ships', scale=1)(image)]
    plain.description.network['test_cfg'].pop('scales')
    assert given == [one.score for one in plain(image)] != voting


def test_testing_votes_as_predicting_does(hulls, tmp_path):
    Image.fromarray(hulls(SHIPS)).save(file := tmp_path / 'a.png')
    put(tmp_path / 'a.txt', '0 0.47 0.41 0.16 0.05')
    put(tmp_path / 'classes.txt', 'ship')
    voting, single = (
        mmorbit.Detector('sar-ships', score_thr=0.05, scale=scale)(file)[0].score
        for scale in (None, 1)
    )
    out = tmp_path / 'run/found.pkl'
    mmorbit.test('sar-ships', data=tmp_path, split='all', work_dir=out.parent, out=out)
    assert abs(load(out)[0]['pred_instances']['scores'].max() - voting) < abs(single - voting) / 2
