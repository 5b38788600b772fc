import numpy as np
import pytest
import shapely
from scipy import ndimage

from mmorbit.synthetic.harbours import harbour
from mmorbit.synthetic.harbours.berths import Berths
from mmorbit.synthetic.harbours.hulls import RECTANGLE, Hull, add_echoes, labels_of
from mmorbit.synthetic.harbours.radar import Radar


def radar_of(resolution=2.0, looks=1):
    return Radar(3, resolution, looks, 0, np.zeros(2))


@pytest.mark.parametrize('looks', [1, 4])
def test_speckle_keeps_the_power_and_has_as_many_looks_as_asked(looks):
    np.random.seed(looks)
    intensities = radar_of(looks=looks).intensities(np.full((256, 256), 3.0))
    assert intensities.mean() == pytest.approx(3, rel=0.03)
    assert intensities.mean() ** 2 / intensities.var() == pytest.approx(looks, rel=0.08)


@pytest.mark.parametrize('seed', range(4))
def test_a_point_is_as_wide_as_the_resolution_and_has_sidelobes(seed):
    np.random.seed(seed)
    power = np.zeros((256, 256))
    power[128, 128] = 1
    row = radar_of(resolution=12).intensities(power)[128]
    assert (row > row.max() / 2).sum() == pytest.approx(12, abs=2.5)
    assert (np.diff(row[128:200]) > 0).any()


@pytest.mark.parametrize('seed', range(6))
def test_a_label_lies_on_its_echo(seed):
    np.random.seed(seed)
    heading, power = np.array([np.cos(seed), np.sin(seed)]), np.zeros((128, 128))
    add_echoes(power, hull := Hull(np.array([60.0, 70]), heading, 60, 10, 100), radar_of())
    labels, (rows, columns) = labels_of([hull], radar_of(), 128), np.nonzero(power)
    assert shapely.contains_xy(labels.outlines[0], columns + 0.5, rows + 0.5).mean() > 0.8
    assert labels.boxes[0] == pytest.approx(
        np.percentile([columns, rows], [0.5, 99.5], 1).ravel(), abs=5
    )
    assert 600 < labels.outlines[0].area < 1300


def test_ships_are_moored_on_the_water_beside_the_shore():
    land = np.zeros((400, 400), np.uint8)
    land[100:300, 100:300], island, shares, gaps = 1, shapely.box(100, 100, 300, 300), [], []
    for seed in range(10):
        np.random.seed(seed)
        (berths := Berths(land, radar_of())).moor()
        hulls = shapely.polygons(
            np.reshape([one.placed(RECTANGLE) for one in berths.hulls], (-1, 4, 2))
        )
        shares += [*shapely.area(hulls & island) / shapely.area(hulls)]
        gaps += [*shapely.distance(hulls, island)]
    assert len(gaps) > 30 and max(shares) < 0.3 and np.median(gaps) < 3


@pytest.mark.parametrize('seed', range(12))
def test_a_scene_repeats_with_its_seed_and_its_ships_are_bright(seed):
    def scene():
        np.random.seed(seed)
        return harbour(192, np.ones((192, 192), np.float32) if seed % 2 else None)

    (amplitudes, ships), (again, _) = scene(), scene()
    assert np.array_equal(amplitudes, again) and np.isfinite(amplitudes).all()
    assert ((ships.boxes >= 0) & (ships.boxes <= 192)).all()
    x, y = shapely.get_coordinates(shapely.centroid(ships.outlines)).astype(int).T
    assert (ndimage.maximum_filter(amplitudes, 9)[y, x] > 2).sum() >= 0.8 * len(ships) - 1
