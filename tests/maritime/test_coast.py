import numpy as np
import pytest
import shapely
from rasterio import CRS, Affine

from mmorbit.io.georeference import on_grid
from mmorbit.io.plane import ground
from mmorbit.maritime.coast import Coast

# Longitudes and latitudes of berths, good to a few hundred metres.
QUAYS = {
    'Long Beach': (-118.215, 33.77), 'Newark': (-74.145, 40.69), 'Jebel Ali': (55.06, 24.99),
    'Tilbury': (0.345, 51.46), 'Tianjin': (117.75, 38.98), 'Kashima': (140.68, 35.91),
    'Corpus Christi': (-97.5, 27.84), 'Baku': (49.87, 40.37), 'Duluth': (-92.1, 46.76),
}  # fmt: skip
RIVER_PORTS = {
    'Duisburg': (6.735, 51.448), 'Hamburg': (9.965, 53.53), 'Antwerp': (4.4, 51.26),
    'Doel': (4.26, 51.29), 'Waalhaven': (4.44, 51.888), 'Bremen': (8.74, 53.11),
    'Rouen': (1.06, 49.445), 'Seville': (-5.995, 37.35), 'Basel': (7.588, 47.585),
    'Belgrade': (20.48, 44.83), 'Liege': (5.63, 50.66), 'Mannheim': (8.45, 49.5),
    'Vienna': (16.47, 48.18), 'Nijmegen': (5.85, 51.853), 'Rostov': (39.72, 47.213),
    'St. Louis': (-90.182, 38.62), 'Baton Rouge': (-91.197, 30.44), 'Memphis': (-90.11, 35.09),
    'Pittsburgh': (-80.02, 40.445), 'Portland': (-122.72, 45.565), 'Montreal': (-73.52, 45.57),
    'Savannah': (-81.14, 32.125), 'Stockton': (-121.33, 37.952), 'Manaus': (-60.03, -3.142),
    'Rosario': (-60.62, -32.95), 'Matadi': (13.45, -5.82), 'Wuhan': (114.3, 30.58),
    'Nanjing': (118.73, 32.09), 'Chongqing': (106.59, 29.57), 'Kolkata': (88.305, 22.545),
    'Bangkok': (100.57, 13.7), 'Saigon': (106.74, 10.77),
}  # fmt: skip
CANALS = {
    'Houston': (-95.285, 29.745), 'Amsterdam': (4.82, 52.41), 'Ghent': (3.75, 51.1),
    'Rendsburg': (9.68, 54.295), 'Sacramento': (-121.55, 38.562), 'Suez': (32.31, 30.75),
    'Brownsville': (-97.4, 25.955), 'Gatun': (-79.9, 9.25),
}  # fmt: skip
BERTHS = QUAYS | RIVER_PORTS | CANALS


def coast_around(longitude, latitude, metres=10_000):
    plane = CRS.from_dict(proj='aeqd', lon_0=longitude, lat_0=latitude, datum='WGS84')
    side = metres // 10
    return Coast(on_grid(Affine(10, 0, -metres / 2, 0, -10, metres / 2), plane, (side, side)))


def zone_at(*place):
    (zone,), (distance,) = coast_around(*place).zones(np.array([place]))
    return zone, distance


@pytest.mark.parametrize('port', BERTHS)
def test_a_moored_ship_is_kept_and_marked(port):
    assert zone_at(*BERTHS[port])[0] in (('shore', 'inland') if port != 'Gatun' else ('sea',))


@pytest.mark.parametrize(
    ('place', 'zone'),
    [
        ((10, 24), 'land'),  # the Sahara
        ((5.85, 52.15), 'land'),  # the Veluwe, between the Rhine and the IJsselmeer
        ((180, 67.3), 'land'),  # where the data's Eurasia is cut in two
        ((0, -89.99), 'land'),
        ((-87, 43), 'inland'),  # Lake Michigan
        ((51, 42), 'inland'),  # the Caspian
        ((3, 53), 'sea'),
        ((-179.99, -10), 'sea'),
        ((0, 89.99), 'sea'),
    ],
)
def test_places_have_their_zones(place, zone):
    found, distance = zone_at(*place)
    assert found == zone and (distance <= 0) == (zone == 'land')


def test_the_oceanic_pole_of_inaccessibility_is_at_its_published_distance():
    assert zone_at(-123.393, -48.877)[1] == pytest.approx(2_688_000, rel=0.005)


@pytest.mark.parametrize('place', [(3.9, 52.2), (5, 60.5), (179.9, -16.6)])
def test_a_small_scene_measures_as_a_large_one_does(place):
    """The large one has every corner of the shores that the small one takes sparsely."""
    large = coast_around(*place, 150_000)
    places = place + np.random.default_rng(0).uniform(-0.3, 0.3, (6, 2))
    points = shapely.points(ground(large.place, places))
    rings = shapely.get_rings(np.r_[large.land, large.lakes, large.islands])
    for one, point in zip(places.tolist(), points, strict=True):
        assert abs(zone_at(*one)[1]) == pytest.approx(
            shapely.distance(rings, point).min(), rel=0.02
        )
