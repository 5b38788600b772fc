import csv
from dataclasses import replace

import numpy as np
import pytest
from rasterio import Affine

import mmorbit
from mmorbit.cli import main
from mmorbit.data.fitting.spacing import window_spacing
from mmorbit.errors import MMOrbitError
from mmorbit.inference import scene as scenes
from mmorbit.inference.scaling import with_longer
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import ModelDescription, write_model
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Instances, LabelledImage, Mask

ANY_SIZE = Preprocess(Rule(), scale=1, window=1280)


@pytest.fixture
def trained(tmp_path, network):
    def write(name='ship', **fields):
        description = ModelDescription([name], {}, replace(ANY_SIZE, **fields), 0.3)
        write_model(path := tmp_path / 'model.safetensors', description, {})
        return path

    return write


@pytest.fixture
def spaced(geotiff):
    return lambda pixels, x, y: geotiff(pixels, crs=32731, transform=Affine(x, 0, 5e5, 0, -y, 5e6))


@pytest.mark.parametrize('masks', [False, True])
def test_oblong_pixels_are_made_square(trained, network, sea, spaced, tmp_path, masks):
    scene, network.masks = spaced(sea([(100, 50, 200, 56)]), 2, 10), masks
    (ship,) = mmorbit.Detector(trained('car'))(scene)
    assert network.shapes == [(300, 80)] and ship.box == (100, 50, 200, 56)
    assert not masks or (ship.mask_corner == (100, 50) and ship.mask.sum() > 590)
    assert main(['predict', str(trained('car')), str(scene), '--out', str(tmp_path / 'out')]) == 0
    with (tmp_path / 'out/inputs.csv').open(encoding='utf-8-sig') as file:
        assert 'pixels of 2 x 10 m, and was searched at 10 m' in ' '.join([*csv.reader(file)][1])


def test_a_model_of_oblong_pixels_is_shown_such_pixels(trained, network, sea, spaced):
    image = LabelledImage(str(spaced(sea(), 5, 10)), 400, 300, ())
    model = trained(spacing=window_spacing([image], 1280, True))
    mmorbit.Detector(model)(image.file)
    mmorbit.Detector(model)(spaced(sea(), 10, 10))
    assert network.shapes == [(300, 400), (300, 800)]


def test_fine_pixels_are_searched_for_ships_of_all_lengths(trained, network, sea, spaced):
    boat, sections = (40, 40, 70, 48), [(x, 160, x + 47, 200) for x in range(48, 336, 48)]
    scene = spaced(sea([boat, *sections], (800, 800)), 0.5, 0.5)
    assert len(mmorbit.Detector(trained('car'))(scene)) == 7
    small, large = sorted(one.box for one in mmorbit.Detector(trained())(scene))
    assert small == boat and large == pytest.approx((48, 160, 335, 200), abs=5)


def test_coarse_pixels_are_enlarged_or_refused(trained, network, sea, spaced):
    detector = mmorbit.Detector(trained())
    with detector.open(spaced(sea(), 30, 30), 'a') as scene:
        detector.detect(scene)
    assert scene.remarks == ['has pixels of 30 m, and was searched at 10 m.']
    with pytest.raises(MMOrbitError, match='pixels of 200 m, too coarse for ships'):
        detector(spaced(sea(), 200, 200))
    assert mmorbit.Detector(trained(), scale=1)(spaced(sea([(9, 9, 10, 10)]), 200, 200))


@pytest.mark.parametrize('rule', [Rule(), Rule(optical=True), Rule(optical=True, logarithmic=True)])
def test_a_resampled_scene_has_no_seams(trained, sea, monkeypatch, rule):
    with mmorbit.Detector(trained(rule=rule)).open(sea([(50, 60, 90, 70)]), 'a') as scene:
        view = scene.resampled(np.array([0.23, 0.7]))
        whole = view.read(view.extent)
        assert whole.shape == (210, 92, scene.read(scene.extent).shape[2])
        monkeypatch.setattr(scenes, 'STRIP_PIXELS', 5000)
        np.testing.assert_allclose(view.read((7, 31, 60, 200)), whole[31:200, 7:60], atol=1.01)


def test_rotated_boxes_and_masks_outlast_a_search_at_two_scales():
    def found(x1, y1, x2, y2):
        corners = np.array([[x1, y1, x2, y1, x2, y2, x1, y2]], float)
        return Instances(np.array([[x1, y1, x2, y2]]), np.zeros(1, int), np.ones(1), corners)

    boat, ship = found(0, 0, 30, 8), found(100, 100, 400, 140)
    both = with_longer(boat, ship, np.ones(2))
    assert np.array_equal(both.corners, [*boat.corners, *ship.corners]) and not len(both.masks)
    boat, ship = (
        Instances(one.boxes, one.labels, one.scores).with_masks([Mask(box, np.ones((8, 30), bool))])
        for one, box in ((boat, (0, 0, 30, 8)), (ship, (100, 100, 130, 108)))
    )
    assert [one.window[0] for one in with_longer(boat, ship, np.ones(2)).masks] == [0, 100]
