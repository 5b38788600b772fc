from itertools import permutations

import numpy as np
import pytest
import rasterio
from ais_matching import mmsis_of, nearest, ours, shares
from sentinel1_product import write_product
from traffic import Swath, simulate

from mmorbit.io.readers import open_product
from mmorbit.maritime.matching import match
from mmorbit.maritime.tracks import Tracks
from mmorbit.maritime.viewing import viewing_of


@pytest.mark.parametrize(
    ('swath', 'geometry'),
    [(Swath(), True), (Swath(180, 72, 205), True), (Swath(heading=100), False)],
)
def test_simulated_traffic_is_matched_far_better_than_by_distance(tmp_path, swath, geometry):
    traffic = simulate(200, swath, 300)
    scores = shares(mmsis_of(ours(traffic, swath, tmp_path, geometry)), traffic.mmsis)
    assert scores['matches right'] >= 0.98 and min(scores.values()) > 0.95
    for mmsis in nearest(traffic, swath).values():
        assert min(shares(mmsis, traffic.mmsis).values()) < 0.93


def test_the_shift_needs_no_crowd_to_learn_it_from(tmp_path):
    """Two ships at a time, so that the fit cannot make up for a wrong geometry."""
    distances = []
    for seed in range(12):
        (folder := tmp_path / str(seed)).mkdir()
        swath = Swath(heading=(-14, 194)[seed % 2])
        found = ours(traffic := simulate(seed, swath, 2), swath, folder)
        assert mmsis_of(found).tolist() == traffic.mmsis.tolist()
        distances += [one['distance'] for one in found if 'mmsi' in one]
    assert np.median(distances) < 50


def test_a_wrong_clock_calls_no_ship_silent(tmp_path):
    traffic = simulate(201, Swath(), 300)
    late = (row.split(',') for row in traffic.rows[1:])
    traffic.rows[1:] = [
        ','.join([mmsi, str(np.datetime64(time) + 1200), *rest]) for mmsi, time, *rest in late
    ]
    statuses = {one['status'] for one in ours(traffic, Swath(), tmp_path)}
    assert statuses == {'broadcasting', 'unknown'}  # those at anchor still match


def test_positions_alone_will_do_even_if_some_are_garbled(tmp_path):
    traffic = simulate(202, Swath(), 300)
    rows = [row.split(',')[:4] for row in traffic.rows]
    for row in rows[1::30]:
        row[2] = str(float(row[2]) + 0.6)
    traffic.rows[:] = map(','.join, rows)
    scores = shares(mmsis_of(ours(traffic, Swath(), tmp_path)), traffic.mmsis)
    assert min(scores.values()) > 0.9


def at_rest(points):
    count = len(points)
    return Tracks(
        np.arange(count), np.array(points, float), np.zeros((count, 2)), *np.zeros((3, count))
    )


def test_length_tells_neighbours_apart_and_a_tie_has_no_confidence():
    points, tracks = np.array([(0.0, 30), (0, -30)]), at_rest([(30, 0), (-30, 0)])
    for told in permutations((40.0, 250.0)):
        found = match(points, np.array([45.0, 260]), tracks, np.array(told), None)
        assert np.take(told, found.ships).tolist() == [40, 250] and found.confidences.min() > 0.95
    found = match(points, np.array([45.0, 260]), tracks, np.full(2, np.nan), None)
    assert sorted(found.ships) == [0, 1] and found.confidences.max() < 0.7


def test_the_orbit_gives_a_mapped_scene_the_heading_of_a_real_product(real_data, geotiff):
    with open_product(real_data / 'rasters/iw-vv.tiff') as product:
        true = viewing_of(product, 'iw-vv.tiff')
        longitude, latitude = product.georeference.to_world(product.georeference.centre)[0]
    hour = ((18 if true.along[1] > 0 else 6) - round(longitude / 15)) % 24
    grid = rasterio.Affine(1e-4, 0, longitude, 0, -1e-4, latitude)
    path = geotiff(
        np.ones((9, 9), 'u2'), f'S1A_IW_20200102T{hour:02}0000.tif', crs=4326, transform=grid
    )
    with open_product(path) as product:
        found = viewing_of(product, path.name)
    assert np.r_[found.along, found.away] == pytest.approx(np.r_[true.along, true.away], abs=0.015)


def test_a_ship_that_recedes_is_imaged_behind(tmp_path):
    """By the slant range over the satellite's speed, times the speed along that range."""
    with open_product(path := write_product(tmp_path, Swath(heading=0))[0]) as product:
        viewing = viewing_of(product, path.name)
    (shift,) = viewing.shifts(np.zeros((1, 2)), np.array([(10, 3)]))
    assert shift == pytest.approx((0, -880e3 / 7590 * 10 * np.sin(np.radians(38.4))), abs=15)
