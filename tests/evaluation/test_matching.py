import numpy as np
import pytest
from pycocotools import mask
from pycocotools.cocoeval import COCOeval

from mmorbit.evaluation import scores


def crowded(seed):
    """Small whole numbers, so that scores and IoUs tie."""
    rng = np.random.default_rng(seed)

    def entry():
        x, y, width, height = [*rng.integers(0, 9, 2).tolist(), *rng.integers(3, 9, 2).tolist()]
        pixels = np.zeros((20, 20), np.uint8, order='F')
        pixels[y : y + height, x : x + width] = rng.random((height, width)) < 0.95
        image, category = rng.integers(1, 3, 2).tolist()
        shape = dict(bbox=[x, y, width, height], segmentation=mask.encode(pixels))
        return dict(shape, area=width * height, image_id=image, category_id=category)

    truth = dict(
        images=[dict(id=number, width=20, height=20) for number in (1, 2, 3)],
        categories=[dict(id=1), dict(id=2), dict(id=3)],
        annotations=[entry() | dict(id=n + 1, iscrowd=int(n % 15 == 0)) for n in range(60)],
    )
    return truth, [entry() | dict(score=int(rng.integers(10)) / 10) for _ in range(150)]


@pytest.mark.parametrize('kind', ['bbox', 'segm'])
@pytest.mark.parametrize('seed', range(4))
def test_matches_are_those_of_pycocotools(seed, kind, monkeypatch):
    ours = scores.evaluate(*crowded(seed), kind, min_area=20)
    monkeypatch.setattr(scores, 'SparseCOCOeval', COCOeval)
    theirs = scores.evaluate(*crowded(seed), kind, min_area=20)
    assert theirs.eval['precision'].max() > 0
    for key in ('precision', 'recall', 'scores'):
        np.testing.assert_array_equal(ours.eval[key], theirs.eval[key])
    for one, other in zip(ours.evalImgs, theirs.evalImgs, strict=True):
        for key in ('dtMatches', 'dtIgnore') if other else ():
            np.testing.assert_array_equal(one[key], other[key])
