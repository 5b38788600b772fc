from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import mmorbit
from mmorbit.inference.skipping import _bright_cells
from mmorbit.io.radiometry import Rule, to_log_grey
from mmorbit.model_file.portable import ModelDescription, write_model
from mmorbit.model_file.preprocess import Preprocess


@pytest.fixture
def detect(tmp_path, network):
    def run(name, scene):
        preprocess = Preprocess(Rule(logarithmic=True), scale=1, window=1280)
        write_model(
            path := tmp_path / 'm.safetensors', ModelDescription([name], {}, preprocess, 0.3), {}
        )
        network.shapes.clear()
        boxes = sorted(one.box for one in mmorbit.Detector(path, units='amplitude')(scene))
        return boxes, np.prod(np.reshape(network.shapes, (-1, 2)), axis=1).sum() / scene.size

    return run


@pytest.mark.parametrize('seed', range(5))
def test_skipping_water_changes_no_ship(detect, sea, seed):
    rng = np.random.default_rng(seed)
    corners, sizes = rng.integers(0, (2350, 1450), (14, 2)), rng.integers(1, (150, 50), (14, 2))
    sizes[:3] = 1
    scene = sea(
        [*np.c_[corners, corners + sizes], (0, 0, 5, 9), (2490, 1497, 2500, 1500)], (1500, 2500)
    )
    (ships, seen), (cars, all_seen) = detect('ship', scene), detect('car', scene)
    assert ships == cars and len(ships) > 10 and seen < 0.8 and all_seen > 1


def test_a_ship_that_a_crops_edge_weakens_is_not_lost(detect, sea, network, monkeypatch):
    plain = type(network).__call__

    def short_sighted(self, image, *more, **named):
        found = plain(self, image, *more, **named)
        return replace(found, scores=np.full(len(found), 0.31 if len(image) > 400 else 0.28))

    monkeypatch.setattr(type(network), '__call__', short_sighted)
    ships, seen = detect('ship', sea([(500, 500, 520, 510)], (2400, 2400)))
    assert ships == [(500, 500, 520, 510)] and seen < 0.15


@pytest.mark.parametrize('looks', [1, 2, 4])
def test_coarse_speckle_is_skipped_too_and_a_faint_ship_in_it_is_not(looks):
    parts = np.random.default_rng(looks).standard_normal((2 * looks, 1280, 1280))
    amplitudes = np.sqrt((gaussian_filter(parts, 0.5, axes=(1, 2)) ** 2).sum(axis=0))
    amplitudes /= np.median(amplitudes)
    amplitudes[:200], amplitudes[610:615, 710:715] = 0, 2.7
    cells = _bright_cells(to_log_grey(amplitudes))
    assert cells[610 // 32, 710 // 32] and cells.sum() < 8


def test_the_network_sees_no_empty_sea_but_a_faint_ship_and_all_land(detect, sea):
    scene = sea(shape=(1300, 1400))
    assert detect('ship', scene) == ([], 0)
    scene[600:604, 700:704] = 220
    assert 0 < detect('ship', scene)[1] < 0.15
    scene[np.random.default_rng(0).random(scene.shape) < 0.002] = 650
    assert detect('ship', scene)[1] > 1
