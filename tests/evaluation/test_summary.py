import copy

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmorbit.evaluation import summary
from mmorbit.evaluation.scores import evaluate

STATS = (
    *('AP', 'AP50', 'AP75', 'AP_small', 'AP_medium', 'AP_large'),
    *('AR1', 'AR10', 'AR100', 'AR_small', 'AR_medium', 'AR_large'),
)


def random_case(seed, images=10):
    """With crowds, empty images, tied scores, and a class that has no targets."""
    rng, targets, found = np.random.default_rng(seed), [], []
    for image in range(images):
        for _ in range(image % 5 * 4):
            box = np.r_[
                rng.uniform(0, 400, 2), rng.choice([15, 60, 130]) * rng.uniform(0.7, 1.3, 2)
            ]
            place = dict(image_id=image, category_id=int(rng.integers(2)))
            more = dict(id=len(targets) + 1, area=box[2] * box[3], iscrowd=int(rng.random() < 0.1))
            targets.append(dict(bbox=box.tolist(), **place, **more))
            for _ in range(rng.integers(4)):
                near = box + rng.normal(0, box[2] / 12, 4)
                found.append(dict(bbox=near.tolist(), score=round(rng.random(), 1), **place))
        found.append(dict(bbox=[1, 1, 40, 40], score=0.5, image_id=image, category_id=image % 3))
    ids = dict(
        images=[dict(id=n) for n in range(images)], categories=[dict(id=n) for n in range(3)]
    )
    return dict(info={}, annotations=targets, **ids), found


def official(truth, found, **params):
    index = COCO()
    index.dataset = copy.deepcopy(truth)
    index.createIndex()
    evaluation = COCOeval(index, index.loadRes(copy.deepcopy(found)), 'bbox')
    vars(evaluation.params).update(params)
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return {key: 100 * one for key, one in zip(STATS, evaluation.stats, strict=True) if one >= 0}


def ours(truth, found, **subsets):
    return summary.full_summary({'': evaluate(truth, found)}, 'abc', subsets)


@pytest.mark.parametrize('seed', range(3))
def test_all_twelve_figures_are_pycocotools_by_class_and_subset_too(seed):
    case, few = random_case(seed), [0, 1]
    scores = ours(*case, few=few)
    for part, params in (
        (scores, {}),
        (scores['per_class']['b'], dict(catIds=[1])),
        (scores['subsets']['few'], dict(imgIds=few)),
    ):
        shown = {key: part[key] for key in STATS if key in part}
        assert shown == pytest.approx(official(*case, **params))
    assert list(scores['per_class']) == ['a', 'b'] and scores['subsets']['few']['images'] == 2


def test_a_resampling_scores_as_a_set_with_those_images_repeated():
    (truth, found), weights = random_case(0), np.array([0, 3, 1, 0, 2, 1, 0, 2, 1, 0])
    for number, one in enumerate(found):
        one['score'] += number / 1e6  # the order of ties is arbitrary
    drawn = list(enumerate(np.repeat(range(10), weights)))
    targets, repeated = (
        [one | dict(image_id=new) for new, old in drawn for one in some if one['image_id'] == old]
        for some in (truth['annotations'], found)
    )
    targets = [one | dict(id=number) for number, one in enumerate(targets, 1)]
    expected = official(truth | dict(annotations=targets), repeated, catIds=[0])
    matches = summary._matches(evaluate(truth, found), 0, [0, np.inf])
    assert matches.average_precisions(weights[None]).mean() == pytest.approx(expected['AP'])


def test_the_interval_is_the_binomial_one_where_ap_is_a_share_of_images():
    box = dict(bbox=[0, 0, 9, 9], category_id=0)
    truth = dict(
        images=[dict(id=n) for n in range(100)],
        categories=[dict(id=n) for n in range(3)],
        annotations=[dict(box, id=n + 1, image_id=n, area=81, iscrowd=0) for n in range(100)],
    )
    scores = ours(truth, [dict(box, image_id=n, score=1) for n in range(50)], one=[0], none=[])
    assert (scores['AP_low'], scores['AP50_high']) == pytest.approx((40.5, 60.5), abs=1.5)
    assert 'AP_low' not in scores['subsets']['one'] and scores['subsets']['none'] == {'images': 0}
    assert ours(truth, [])['AP_high'] == 0
