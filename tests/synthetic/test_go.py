import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

from mmorbit.synthetic.go.dataset import go_folder
from mmorbit.synthetic.go.radar import Radar
from mmorbit.synthetic.go.scene import Settings, simulate
from mmorbit.synthetic.go.shapes import Cylinder, Dihedral, Plate

WAVELENGTH = 0.03
K = 2 * np.pi / WAVELENGTH
ORIGIN, AXES = np.zeros(3), np.eye(3)


@pytest.mark.parametrize(
    ('shape', 'towards', 'textbook'),
    [
        (Plate(ORIGIN, AXES, 2, 3), (0, 0, 1), 4 * np.pi * (2 * 3) ** 2 / WAVELENGTH**2),
        (Dihedral(ORIGIN, AXES, 2, 3), (1, 1, 0), 8 * np.pi * (2 * 3) ** 2 / WAVELENGTH**2),
        (Cylinder(ORIGIN, AXES, 0.4, 5), (1, 0, 0), 2 * np.pi * 0.4 * 5**2 / WAVELENGTH),
        (Cylinder(ORIGIN, AXES, 0.4, 5), (0, 0, 1), 4 * np.pi**3 * 0.4**4 / WAVELENGTH**2),
    ],
)
def test_peak_cross_sections_match_the_closed_forms(shape, towards, textbook):
    k = K * np.array(towards) / np.linalg.norm(towards)
    assert abs(shape.returns(k)) ** 2 == pytest.approx(textbook, rel=0.02)


@pytest.mark.parametrize('seed', range(4))
@pytest.mark.parametrize('kind', [Plate, Cylinder])
def test_any_aspect_matches_the_physical_optics_integral(kind, seed):
    rng = np.random.default_rng(seed)
    axes = Rotation.random(random_state=seed).as_matrix()
    axes = axes * np.sign(axes[2, 1])  # lit from the front
    shape, k, density = kind(rng.normal(size=3), axes, 0.03, 0.04), np.array([0, K, 0]), 4e7
    points, normals = shape.surface(rng, density)
    integral = np.sum((normals @ k).clip(min=0) * np.exp(2j * points @ k)) / density
    assert shape.returns(k) == pytest.approx(1j * integral / np.sqrt(np.pi), abs=0.004)


def test_point_returns_equal_the_plain_sum():
    radar, rng = Radar(samples=40), np.random.default_rng(0)
    points = rng.uniform(-0.5, 0.5, (30, 3)) * radar.scene_side
    amplitudes = rng.normal(size=30) + 1j * rng.normal(size=30)
    summed = np.exp(2j * radar.wave_vectors @ points.T) @ amplitudes
    assert abs(radar.point_returns(points, amplitudes) - summed).max() < 1e-4 * abs(summed).max()


def test_a_point_focuses_in_place_with_its_cross_section_and_sidelobes():
    radar = Radar()
    point = np.array([[40, -25, 3]]) * radar.scene_side / radar.pixels
    image = abs(radar.focus(radar.point_returns(point, np.array([3.0]))))
    row, column = np.unravel_index(image.argmax(), image.shape)
    np.testing.assert_allclose(radar.to_pixels(point)[0], (column + 0.5, row + 0.5))
    assert image.max() == pytest.approx(3, rel=1e-3)
    assert -38 < 20 * np.log10(image[row, column + 3 :].max() / 3) < -34


@pytest.mark.parametrize('seed', [1, 2, 4])  # scenes with no flash, whose sidelobes would spread
def test_returns_lie_within_the_outlines_and_noise_is_rayleigh(seed):
    scene = simulate(Settings(), np.random.default_rng(seed))
    y, x = np.mgrid[:300, :300] + 0.5
    outlines = [shapely.Polygon(np.reshape(t.outline[0], (-1, 2))) for t in scene.targets]
    noise = scene.picture[~shapely.contains_xy(shapely.union_all(outlines).buffer(3), x, y)]
    assert np.percentile(noise, [50, 99]) == pytest.approx((8.3, 21.5), abs=2)
    for target, outline in zip(scene.targets, outlines, strict=True):
        assert target.box == outline.bounds
        assert scene.picture[shapely.contains_xy(outline, x, y)].mean() > 1.5 * noise.mean()


@pytest.mark.parametrize('azimuth', [-6.3, 96.4])
@pytest.mark.parametrize('elevation', [10, 90])
def test_the_extreme_angles_give_scenes(azimuth, elevation):
    angles = dict(azimuth_degrees=(azimuth,) * 2, elevation_degrees=(elevation,) * 2)
    scene = simulate(replace(Settings(), **angles), np.random.default_rng(0))
    assert scene.targets and scene.picture.max() > 50


def test_the_set_is_seeded_and_its_splits_share_no_image():
    folder, smaller = go_folder(16, 4), go_folder(2, 1)
    splits = [json.loads((folder / f'{s}.json').read_text()) for s in ('train', 'val', 'test')]
    assert [len(split['images']) for split in splits] == [14, 2, 4]
    images = {path.read_bytes() for path in folder.glob('*/*.png')}
    assert len(images) == 20
    assert {path.read_bytes() for path in smaller.glob('*/*.png')} < images
