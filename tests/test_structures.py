import numpy as np
import pytest
import shapely

from mmorbit.structures import Instances, Mask


def scattered(rng, count):
    corners = rng.integers(0, 30, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 20, (count, 2))])
    return Instances(boxes, rng.integers(0, 3, count), rng.random(count))


def masked(rng, found):
    shapes = (found.boxes[:, 2:] - found.boxes[:, :2])[:, ::-1]
    pairs = zip(found.boxes.tolist(), shapes, strict=True)
    return found.with_masks([Mask(tuple(box), rng.random(shape) < 0.6) for box, shape in pairs])


def laid_out(mask):
    (x1, y1, x2, y2), image = mask.window, np.zeros((70, 70), bool)
    image[y1:y2, x1:x2] = mask.pixels
    return image


@pytest.mark.parametrize('seed', range(5))
def test_overlaps_are_those_of_shapely_and_of_whole_bitmaps(seed):
    rng = np.random.default_rng(seed)
    one, other = scattered(rng, 40), scattered(rng, 40)
    expected = shapely.area(shapely.box(*one.boxes.T) & shapely.box(*other.boxes.T))
    assert one.shared_with(other) == pytest.approx(expected)
    one, other = masked(rng, one), masked(rng, other).moved(3, 5)
    first, second = (np.array([*map(laid_out, some.masks)]) for some in (one, other))
    assert np.array_equal(one.shared_with(other), (first & second).sum(axis=(1, 2)))
    assert np.array_equal(one.areas, first.sum(axis=(1, 2)))


def test_rows_stay_together():
    rng = np.random.default_rng(0)
    parts = [masked(rng, scattered(rng, 4)), Instances(), masked(rng, scattered(rng, 3))]
    found = Instances.joined(parts).ranked()
    assert len(found) == 7 and (np.diff(found.scores) < 0).all()
    assert [list(mask.window) for mask in found.masks] == found.boxes.tolist()
    assert not found[[]] and not found.within((90, 90, 99, 99))
    assert len(found.with_masks([None] * 6 + [found.masks[6]])) == 1
