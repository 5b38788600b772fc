import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio import Affine

import mmorbit
from mmorbit.cli import main

SHIPS = [(20, 20, 50, 26), (150, 100, 156, 110), (350, 250, 380, 256)]
WEST = np.tile(np.arange(400) < 100, (300, 1))
UTM = dict(crs='EPSG:32731', transform=Affine(10, 0, 500_000, 0, -10, 5e6))


def boxes(model, scene, **settings):
    return sorted(one.box for one in mmorbit.Detector(model, **settings)(scene))


def picture(path, inside, outside, mode=None):
    image = Image.fromarray(np.where(WEST[..., None], inside, outside).astype('u1').squeeze())
    (image.quantize() if mode == 'P' else image).save(path)
    return path


def raster(path, inside, outside, colours=None, marked=WEST, **profile):
    bands = np.where(marked[..., None], inside, outside).astype('u1').transpose(2, 0, 1)
    with rasterio.open(
        path, 'w', 'GTiff', *bands.shape[::-1], dtype='uint8', **UTM | profile
    ) as file:
        file.write(bands)
        if colours:
            file.write_colormap(1, colours)
    return path


RGBA = dict(photometric='RGB', alpha='YES')
MASKS = {
    'alpha.png': lambda path: picture(path, [255] * 4, [255, 255, 255, 0]),
    'painted-black.png': lambda path: picture(path, [0, 0, 0, 255], [255, 255, 255, 0]),
    'opaque.png': lambda path: picture(path, [255] * 4, [0, 0, 0, 255]),
    'quantised.png': lambda path: picture(path, [255] * 3, [0] * 3, 'P'),
    'lossy.jpg': lambda path: picture(path, [255], [0]),
    'palette.tif': lambda path: raster(path, [1], [0], {0: (0, 0, 255), 1: (0, 0, 0)}),
    'alpha.tif': lambda path: raster(path, [255] * 4, [255, 255, 255, 0], **RGBA),
    'painted-black.tif': lambda path: raster(path, [0, 0, 0, 255], [9, 9, 9, 0], **RGBA),
}


@pytest.mark.parametrize('name', MASKS)
def test_a_mask_marks_what_is_painted(model, sea, geotiff, tmp_path, name):
    assert boxes(model, geotiff(sea(SHIPS)), exclude=MASKS[name](tmp_path / name)) == SHIPS[1:]


@pytest.mark.parametrize('kind', ['ring', 'world raster'])
def test_an_area_may_cross_the_antimeridian(model, sea, geotiff, tmp_path, kind):
    """The scene runs from 179.98 to 180.02 degrees, and the area from 179.99 on."""
    scene = geotiff(sea(SHIPS), crs=4326, transform=Affine(1e-4, 0, 179.98, 0, -1e-4, 0.01))
    if kind == 'ring':
        ring = shapely.Polygon([(179.99, -1), (-179, -1), (-179, 1), (179.99, 1)])
        (area := tmp_path / 'a.json').write_text(shapely.to_geojson(ring))
    else:
        marked = np.tile(np.isin(np.arange(36_000), [0, 1, 2, 35_999]), (8, 1))
        grid = Affine(0.01, 0, -180, 0, -0.01, 0.04)
        area = raster(tmp_path / 'a.tif', [1], [0], None, marked, crs='EPSG:4326', transform=grid)
    assert boxes(model, scene, aoi=area) == pytest.approx(np.array(SHIPS[1:]), abs=1)
    assert boxes(model, scene, exclude=area) == pytest.approx(np.array(SHIPS[:1]), abs=1)


@pytest.mark.parametrize('side', ['west', 'north'])
def test_the_shore_buffer_is_metres_in_every_direction(model, sea, geotiff, tmp_path, side):
    """At 78 degrees north, a degree is 23,220 m eastwards and 111,645 m northwards."""
    grid = Affine(9e-5, 0, 5, 0, -9e-5, 78 + 150 * 9e-5)
    scene = geotiff(sea([(175, 145, 225, 155)]), crs=4326, transform=grid)
    x, y = grid @ (200, 150)
    lands = {'west': (4, 77, x - 2000 / 23_220, 79), 'north': (4, y + 2000 / 111_645, 6, 79)}
    (area := tmp_path / 'a.json').write_text(shapely.to_geojson(shapely.box(*lands[side])))
    assert boxes(model, scene, exclude=area, shore_buffer=1985)
    assert not boxes(model, scene, exclude=area, shore_buffer=2015)


def test_an_area_that_misses_or_covers_the_scene_is_named(model, sea, geotiff, tmp_path):
    scene, area = geotiff(sea(SHIPS)), tmp_path / 'a.json'
    area.write_text(shapely.to_geojson(shapely.box(45, 2, 46, 4)))
    with pytest.warns(UserWarning, match=r'not touched by the area .*a\.json.*longitude'):
        assert not boxes(model, scene, aoi=area)
    area.write_text(shapely.to_geojson(shapely.box(-180, -90, 180, 90)))
    with pytest.warns(UserWarning, match='all within the excluded area'):
        assert not boxes(model, scene, exclude=area)
    far = geotiff(sea(SHIPS), 'far.tif', crs=32646, transform=Affine(10, 0, 5e5, 0, -10, 1e5))
    with pytest.warns(UserWarning, match='none of it is excluded'):
        assert boxes(model, far, exclude=raster(tmp_path / 'a.tif', [1], [0])) == SHIPS


def test_a_rerun_sees_a_shapefiles_new_crs(model, sea, geotiff, tmp_path, capsys):
    import pyogrio.raw

    shapes = shapely.to_wkb([shapely.box(4e5, 4e6, 501_000, 6e6)])
    kind = dict(geometry_type='Polygon', crs='EPSG:32632')
    pyogrio.raw.write(area := tmp_path / 'land.shp', shapes, [], [], **kind)
    command = ['predict', model, geotiff(sea(SHIPS)), '--exclude', area, '--out', tmp_path / 'out']
    for count in (3, 2):
        assert main([*map(str, command)]) == 0
        assert f'{count} detection(s)' in capsys.readouterr().out
        area.with_suffix('.prj').write_text(rasterio.CRS.from_epsg(32731).to_wkt())
