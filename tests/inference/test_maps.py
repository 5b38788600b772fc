import json

import numpy as np
import pytest
import rasterio
import shapely
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.warp import transform
from scipy import ndimage

import mmorbit
from mmorbit.cli import main
from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import open_product

SHIPS = [(20, 20, 50, 26), (150, 100, 156, 110), (350, 250, 380, 256)]
STEP = 1e-4  # degrees


def world(x, y):
    """Of the default scene's pixel."""
    return [part[0] for part in transform(32731, 4326, [500_000 + 10 * x], [5e6 - 10 * y])]


def astride_the_antimeridian(kind):
    if kind == 'transform':
        return dict(crs=4326, transform=Affine(STEP, 0, 180 - 35 * STEP, 0, -STEP, 10))
    points = [(row, column) for row in (0, 150, 300) for column in (0, 200, 400)]
    gcps = [
        GroundControlPoint(row, column, (column - 35) * STEP % 360 - 180, 10 - row * STEP)
        for row, column in points
    ]
    return dict(crs=4326, gcps=gcps)


@pytest.mark.parametrize('masks', [False, True])
@pytest.mark.parametrize(('heading', 'turn'), [(0, 0), (30, 0), (135, 0), (70, 40), (10, -100)])
def test_size_axis_and_place_are_those_on_the_ground(
    model, network, sea, geotiff, heading, turn, masks
):
    grid = Affine.translation(500_000, 5e6) @ Affine.rotation(turn) @ Affine.scale(8, -12)
    columns, rows = np.meshgrid(np.arange(400) + 0.5, np.arange(300) + 0.5)
    east, north = np.subtract(grid @ (columns, rows), np.reshape(grid @ (200, 150), (2, 1, 1)))
    sin, cos = np.sin(np.radians(heading)), np.cos(np.radians(heading))
    pixels, network.masks = sea(), masks
    pixels[np.hypot((east * sin + north * cos) / 300, (east * cos - north * sin) / 60) < 1] = 1200
    assert ndimage.label(pixels > 999)[1] == 1
    (ship,) = mmorbit.Detector(model)(geotiff(pixels, crs=32731, transform=grid))
    assert (ship.length, ship.width) == pytest.approx((600, 120), abs=17)
    assert abs((ship.axis - heading + 90) % 180 - 90) < (4 if masks else 2)  # a hull has steps
    place = np.ravel(transform(32731, 4326, *np.reshape(grid @ (200, 150), (2, 1))))
    assert (ship.longitude, ship.latitude) == pytest.approx(place, abs=1e-6)


def test_lengths_are_limited_in_metres(model, sea, geotiff):
    def boxes(scene, **limits):
        return sorted(one.box for one in mmorbit.Detector(model, **limits)(scene))

    assert boxes(geotiff(sea(SHIPS)), max_length=200) == [SHIPS[1]]
    assert boxes(geotiff(sea(SHIPS)), min_length=200) == SHIPS[::2]
    with pytest.raises(MMOrbitError, match='not georeferenced, and --min-length is in metres'):
        boxes(sea(SHIPS), min_length=200)


@pytest.mark.parametrize('kind', ['transform', 'gcps'])
def test_geojson_is_cut_at_the_antimeridian(model, sea, geotiff, tmp_path, kind):
    scene = geotiff(sea(SHIPS), **astride_the_antimeridian(kind))
    eastern = shapely.box(-180, 9, -179.99, 11)
    (tmp_path / 'aoi.json').write_text(shapely.to_geojson(eastern | shapely.box(179, 9, 180, 11)))
    options = ['--aoi', tmp_path / 'aoi.json', '--out', tmp_path / 'out']
    assert main([*map(str, ['predict', model, scene, *options])]) == 0
    (feature,) = json.loads((tmp_path / 'out/detections.geojson').read_bytes())['features']
    west, east = sorted(shapely.geometry.shape(feature['geometry']).geoms, key=lambda p: p.bounds)
    assert west.exterior.is_ccw and east.exterior.is_ccw
    assert west.bounds[::2] == pytest.approx((-180, -180 + 15 * STEP), abs=STEP / 10)
    assert east.bounds[::2] == pytest.approx((180 - 15 * STEP, 180), abs=STEP / 10)
    assert abs(feature['properties']['longitude']) == pytest.approx(180)


@pytest.mark.parametrize('form', ['degrees', 'utm', 'coarse raster', 'picture'])
def test_areas_choose_the_ships_and_the_windows(model, network, sea, geotiff, tmp_path, form):
    scene, area = geotiff(sea(SHIPS)), tmp_path / 'area.geojson'
    corners = [(-900, -900), (100, -900), (100, 900), (-900, 900)]
    if form == 'degrees':
        area.write_text(shapely.to_geojson(shapely.Polygon([world(*one) for one in corners])))
    elif form == 'utm':
        polygon = shapely.geometry.mapping(shapely.box(4e5, 4e6, 501_000, 6e6))
        features = [{'geometry': polygon}, {'geometry': None}]
        crs = {'properties': {'name': 'urn:ogc:def:crs:EPSG::32731'}}
        area.write_text('\ufeff' + json.dumps({'features': features, 'crs': crs}))
    elif form == 'coarse raster':
        land = np.tile(np.uint8([1] * 15 + [0] * 20 + [255] * 25), (60, 1))
        grid = Affine(100, 0, 499_500, 0, -100, 5e6 + 500)
        area = geotiff(land, 'land.tif', crs=32731, transform=grid, nodata=255)
    else:
        from PIL import Image

        Image.fromarray(np.tile(np.arange(400) < 100, (300, 1))).save(area := tmp_path / 'land.png')

    def boxes(**settings):
        network.shapes.clear()
        return sorted(one.box for one in mmorbit.Detector(model, **settings)(scene))

    assert boxes() == SHIPS
    all_windows = len(network.shapes)
    assert boxes(aoi=area) == SHIPS[:1] and len(network.shapes) <= all_windows / 2
    assert boxes(exclude=area) == boxes(exclude=area, shore_buffer=500) == SHIPS[1:]
    assert boxes(exclude=area, shore_buffer=560) == SHIPS[2:]


@pytest.mark.parametrize(
    ('content', 'cause'),
    [
        ('{', 'Cannot read'),
        ('[]', 'Cannot read'),
        ('{"type": "Blob", "coordinates": []}', 'Cannot read'),
        ('{"type": "Point", "coordinates": [3, 45]}', 'has no polygon'),
        (shapely.to_geojson(shapely.box(4e5, 4e6, 5e5, 6e6)), 'not in degrees'),
    ],
)
def test_a_bad_area_is_named(model, sea, geotiff, tmp_path, content, cause):
    (tmp_path / 'area.json').write_text(content)
    with pytest.raises(MMOrbitError, match=cause) as raised:
        mmorbit.Detector(model, aoi=tmp_path / 'area.json')(geotiff(sea()))
    assert 'area.json' in str(raised.value)


@pytest.mark.parametrize('name', ['Spain_7370579_S1Hand.tif', 'umbra_mount_yasur.tiff'])
def test_real_geotransforms_are_followed(real_data, name):
    path = real_data / 'rasters' / name
    with rasterio.open(path) as dataset, open_product(path) as product:
        place = product.georeference
        pixels = np.random.default_rng(0).random((50, 2)) * place.size
        on_map = transform(4326, dataset.crs, *place.to_world(pixels).T)
        assert abs(np.transpose(~dataset.transform @ np.array(on_map)) - pixels).max() < 0.001
