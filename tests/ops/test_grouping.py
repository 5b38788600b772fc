import numpy as np
import pytest

from mmorbit.ops.grouping import NOBODY, group_votes


def clusters(rng, count):
    truth = np.repeat(np.arange(count), rng.integers(1, 200, count))
    radii = rng.uniform(1, 5, count)[truth]
    centres = 20.0 * rng.permutation(np.argwhere(np.ones((5, 5))))[truth]
    return truth, centres + radii[:, None] * rng.uniform(-0.5, 0.5, (len(truth), 2)), radii


@pytest.mark.parametrize('seed', range(10))
def test_clusters_of_any_size_come_back_whole(seed):
    rng = np.random.default_rng(seed)
    truth, votes, radii = clusters(rng, count := 1 + 2 * seed)
    owners = group_votes(votes, radii, rng.uniform(0.1, 1, len(truth)), most=100)
    assert len(set(zip(truth, owners, strict=True))) == len(set(owners) - {NOBODY}) == count


def test_stragglers_join_the_object_that_they_would_repeat():
    votes = np.array([[0.0]] * 20 + [[1.5]])
    radii = np.array([1.0] * 20 + [2.0])
    assert set(group_votes(votes, radii, np.ones(21), most=10)) == {0}


def test_the_limit_keeps_the_most_trusted():
    owners = group_votes(np.array([[0.0], [10], [20]]), np.ones(3), np.array([0.2, 0.9, 0.5]), 2)
    assert owners.tolist() == [NOBODY, 0, 1]


def test_no_votes_make_no_objects():
    assert not len(group_votes(np.zeros((0, 4)), np.zeros(0), np.zeros(0), 5))
