import numpy as np
import pytest

from mmorbit.io.clutter import ClutterMap


def speckle(height, width, seed=0):
    """With a mean of 1."""
    amplitudes = np.sqrt(np.random.default_rng(seed).gamma(4, size=(height, width)))
    return np.float32(amplitudes / amplitudes.mean())


def land(height, width):
    fields = np.random.default_rng(1).uniform(3, 9, (height // 40 + 1, width // 40 + 1))
    return np.float32(np.kron(fields, np.ones((40, 40)))[:height, :width])


def levels(amplitudes, window=None, clutter=None):
    height, width = amplitudes.shape
    clutter, window = clutter or ClutterMap(width, height), window or (0, 0, width, height)
    strips = clutter.levels(window, lambda w: amplitudes[w[1] : w[3], w[0] : w[2]])
    return np.vstack([strip for _, strip in strips])


def test_every_window_agrees_with_the_whole():
    rng, scene = np.random.default_rng(0), speckle(800, 4500)
    scene[:400, 600:] *= land(400, 3900)
    scene[500:, :300] = 0
    whole, shared = levels(scene), ClutterMap(4500, 800)
    for _ in range(20):
        (x1, x2), (y1, y2) = (np.sort(rng.choice(side + 1, 2, False)) for side in (4500, 800))
        for clutter in (None, shared):
            assert (levels(scene, (x1, y1, x2, y2), clutter) == whole[y1:y2, x1:x2]).all()


def test_the_level_follows_the_sea_across_a_swath_and_a_front():
    sea = np.geomspace(4, 1, 4000, dtype='f4') * np.where(np.arange(800) < 400, 1, 5)[:, None]
    ratios = levels(np.float32(sea * speckle(800, 4000))) / sea
    away = np.delete(ratios, np.s_[400:500], axis=0)
    assert away.min() > 0.7 and away.max() < 1.05


@pytest.mark.parametrize('water', [np.s_[400:560, 400:560], np.s_[450:520]])
@pytest.mark.parametrize('even', [False, True])
def test_a_bay_or_a_river_is_measured_by_its_water(water, even):
    ground = np.full((1000, 1000), 18, 'f4') if even else land(1000, 1000)
    ground[water] = 1
    assert 0.9 < np.median(levels(ground * speckle(1000, 1000))[water]) < 1.55


@pytest.mark.parametrize('columns', [20, 100, 700])
def test_a_swaths_border_noise_leaves_the_sea_alone(columns):
    scene = speckle(400, 1200)
    scene[:, :columns] *= np.linspace(0.001, 0.03, columns, dtype='f4')
    sea = levels(scene)[:, columns + 24 :]
    assert sea.min() > 0.5 and sea.max() < 1.05


def test_a_large_target_does_not_hide_itself():
    scene = speckle(900, 900)
    scene[150:750, 380:500] *= 10
    assert levels(scene).max() < 1.05
