from dataclasses import replace

import numpy as np
import pytest

import mmorbit
from mmorbit.errors import MMOrbitError
from mmorbit.inference.merging import Candidates, distinct
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import ModelDescription, read_description, write_model
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Instances


def scattered(rng, shape):
    """Boxes up to 0.7 of a window long, some only a pixel apart."""
    taken, boxes = np.zeros(shape, bool), []
    for _ in range(60):
        size = rng.permutation([rng.integers(3, 90), rng.integers(3, 12)])
        x, y = rng.integers(0, np.array(shape[::-1]) - size + 1).tolist()
        for box in (
            [x, y, x + size[0], y + size[1]],
            [x, y + size[1] + 1, x + size[0], y + 2 * size[1]],
        ):
            x1, y1, x2, y2 = map(int, box)
            if y2 <= shape[0] and not taken[max(y1 - 1, 0) : y2 + 1, max(x1 - 1, 0) : x2 + 1].any():
                taken[y1:y2, x1:x2] = True
                boxes.append((x1, y1, x2, y2))
    return boxes


@pytest.mark.parametrize('seed', range(16))
def test_each_target_is_found_once_and_whole_wherever_the_seams_fall(model, network, sea, seed):
    rng, network.masks = np.random.default_rng(seed), seed % 2
    shape = (int(rng.integers(100, 500)), int(rng.integers(130, 500)))
    boxes = scattered(rng, shape)
    picture = (sea(boxes, shape) // 5).astype(np.uint8)
    found = mmorbit.Detector(model, units='optical')(picture)
    assert sorted(one.box for one in found) == sorted(boxes)
    assert set(network.shapes) == {(128, 128)}
    if network.masks:
        assert (sum(one.whole_mask(*shape) for one in found) == (picture > 100)).all()


@pytest.mark.parametrize('seed', range(16))
def test_a_network_of_any_size_finds_them_in_little_more_than_the_scene(model, network, sea, seed):
    preprocess = Preprocess(Rule(), scale=1, window=128)
    write_model(model, replace(read_description(model), preprocess=preprocess), {})
    rng = np.random.default_rng(seed)
    shape, detector = rng.integers(130, 500, 2).tolist(), mmorbit.Detector(model, units='optical')
    detector(np.ones(shape, np.uint8))
    assert np.prod(network.shapes, axis=1).sum() < 1.3 * np.prod(shape)
    boxes = scattered(rng, shape)
    found = detector((sea(boxes, shape) // 5).astype(np.uint8))
    assert sorted(one.box for one in found) == sorted(boxes)


def test_ships_whose_boxes_overlap_stay_two():
    boxes, left, right = [(90, 0, 130, 40), (96, 0, 136, 40)], (0, 0, 150, 99), (80, 0, 230, 99)
    candidates = Candidates(
        np.array(boxes * 2),
        np.zeros(4, int),
        np.array([0.9, 0.9, 0.8, 0.8]),
        windows=np.array([left, left, right, right]),
        owned=np.array([True, False, False, True]),
        cuts=np.zeros((4, 4), bool),
    )
    assert np.array_equal(distinct(candidates).boxes, boxes)


def test_windows_without_data_are_not_computed(model, network, sea):
    pixels = sea([(10, 10, 20, 20)], (128, 1000))
    pixels[:, 60:] = 0
    assert len(mmorbit.Detector(model)(pixels)) == len(network.shapes) == 1


def test_units_gain_and_land_change_nothing(model, sea):
    boxes = [(10, 10, 30, 20), (50, 200, 60, 240)]
    pixels = sea(boxes).astype(np.float32)
    ashore = pixels.copy()
    ashore[:, 80:] *= 4
    for units, scene in [
        ('intensity', pixels**2 * 1e-7),
        (None, 20 * np.log10(pixels) - 70),
        ('amplitude', ashore),
    ]:
        assert sorted(one.box for one in mmorbit.Detector(model, units=units)(scene)) == boxes
    with pytest.raises(MMOrbitError, match='--units'):
        mmorbit.Detector(model)(pixels)


@pytest.mark.parametrize(('metres', 'scale', 'side'), [(5, None, 256), (20, None, 64), (80, 4, 32)])
def test_windows_cover_the_ground_that_the_model_knows(
    model, network, sea, geotiff, metres, scale, side
):
    from rasterio import Affine

    scene = geotiff(sea(), crs=32731, transform=Affine(metres, 0, 500_000, 0, -metres, 5e6))
    mmorbit.Detector(model, scale=scale)(scene)
    assert set(network.shapes) == {(side, side)}
    if scale:
        with pytest.raises(
            MMOrbitError, match='80 m, too coarse for the targets of a model of 10 m'
        ):
            mmorbit.Detector(model)(scene)


def test_a_shrunk_window_loses_no_pixel(model, monkeypatch, sea):
    seen = []
    monkeypatch.setattr(
        mmorbit.Detector, 'backend', staticmethod(lambda i, _: seen.append(i) or Instances())
    )
    mmorbit.Detector(model, scale=0.2)(sea([(100, 20, 101, 280)]))
    over_clutter = seen[0][10:50, 15:25, 0].mean(axis=0) / seen[0][10:50, 40:70, 0].mean() - 1
    assert over_clutter.sum() == pytest.approx(11 / 5, rel=0.2)


@pytest.mark.parametrize('any_size', [True, False])
def test_a_crowd_past_the_models_cap_is_cut_up_or_reported(
    network, sea, tmp_path, monkeypatch, any_size
):
    preprocess = Preprocess(
        Rule(), window=1024, **{'scale': 1} if any_size else {'size': (1024,) * 2}
    )
    described = ModelDescription(['=ship'], dict(test_cfg=dict(max_per_img=40)), preprocess, 0.3)
    write_model(model := tmp_path / 'capped.safetensors', described, {})
    monkeypatch.setattr(
        mmorbit.Detector, 'backend', lambda _, *window, **more: network(*window)[:40]
    )
    corners = [(x, y) for x in range(20, 1000, 100) for y in range(20, 1000, 100)]
    scene = sea([(x, y, x + 9, y + 5) for x, y in corners], (1000, 1000))
    if any_size:
        assert len(mmorbit.Detector(model)(scene)) == 100
    else:
        with pytest.warns(UserWarning, match='at most 40'):
            mmorbit.Detector(model)(scene)
