import json

import numpy as np
import pyogrio.raw
import pytest
import shapely

from label_writers import counts, on_strip, only_error, put, put_features, utm_raster


@pytest.fixture
def root(tmp_path):
    """Three rasters far apart."""
    for number, name in enumerate('abc'):
        utm_raster(tmp_path / f'{name}.tif', 100 * number)
    return tmp_path


def kinds(found):
    return {finding.kind for finding in found.findings}


@pytest.mark.parametrize(
    ('raster', 'labels', 'first', 'second'),
    [
        ('port_{}', 'ships_{}', '20240301', '20240313'),
        ('images/S1A_{}T055012', 'labels/{}', '20240301', '20240313'),
        ('port-{}', 'ships-{}', 'march', 'april'),
        ('{}/scene', '{}/ships', 'one', 'two'),
        ('images/{}/scene', 'labels/{}/ships', 'one', 'two'),
        ('{}', '{}_ships', 'one', 'two'),
        ('{}_VV', '{}', 'one', 'two'),
    ],
)
def test_each_acquisition_keeps_its_own_ships(raster, labels, first, second, tmp_path, survey):
    for name, ships in ((first, [on_strip(5), on_strip(5, 40)]), (second, [on_strip(30)])):
        utm_raster(tmp_path / f'{raster.format(name)}.tif')
        put_features(tmp_path / f'{labels.format(name)}.geojson', *ships)
    utm_raster(tmp_path / f'{raster.format("20240325")}.tif')  # not labelled yet
    assert counts(survey(tmp_path)) == {raster.format(first): 2, raster.format(second): 1}


@pytest.mark.parametrize(
    ('key', 'value'), [('date', '2024-03-{}T05:50:00Z'), ('scene', 'p_202403{}.tif')]
)
def test_a_feature_may_say_which_acquisition_it_is_of(key, value, tmp_path, survey):
    for day in ('01', '13'):
        utm_raster(tmp_path / f'p_202403{day}.tif')
    days = enumerate(['01', '01', '13'])
    ships = (on_strip(5, 20 * row, **{key: value.format(day)}) for row, day in days)
    put_features(tmp_path / 'ships.geojson', *ships)
    assert counts(survey(tmp_path)) == {'p_20240301': 2, 'p_20240313': 1}


@pytest.mark.parametrize(
    ('rasters', 'files'),
    [
        (['p_20240301', 'p_20240313'], ['ships']),
        (['one', 'two'], ['ships']),
        (['port'], ['ships_20240301', 'ships_20240313']),
        (['port'], ['ships', 'ships_v2']),
    ],
)
def test_ships_that_may_be_of_another_time_are_refused(rasters, files, tmp_path, survey):
    for name in rasters:
        utm_raster(tmp_path / f'{name}.tif')
    for name in files:
        put_features(tmp_path / f'{name}.geojson', on_strip(5))
    assert 'rename' in only_error(survey(tmp_path)).lower()


def test_acquisitions_that_are_framed_otherwise_pair_by_name(tmp_path, survey):
    for name, east in dict(spring=0, autumn=20).items():
        utm_raster(tmp_path / f'val/port_{name}.tif', east)
        put_features(tmp_path / f'val/ships_{name}.geojson', on_strip(30, 10 + east))
    assert counts(survey(tmp_path)) == {'val/port_spring': 1, 'val/port_autumn': 1}


def test_files_of_two_classes_label_overlapping_tiles(tmp_path, survey):
    for name, east in dict(a=0, b=32, c=200).items():
        utm_raster(tmp_path / f'val/{name}.tif', east)
    put_features(tmp_path / 'ships.geojson', on_strip(40))
    put_features(tmp_path / 'rigs.geojson', on_strip(5, 40, **{'class': 'rig'}))
    assert counts(survey(tmp_path)) == {'val/a': 2, 'val/b': 1, 'val/c': 0}


def test_a_files_name_gives_the_split(root, survey):
    put_features(root / 'train.geojson', on_strip(5), on_strip(105))
    put_features(root / 'test.geojson', on_strip(205))
    assert [image.file for image in survey(root).split('test')] == [str(root / 'c.tif')]


@pytest.mark.parametrize('other', ['detections', 'run 2', 'aoi', 'STAC item'])
def test_other_things_on_the_map_are_no_labels(other, root, survey):
    put_features(root / 'ships.geojson', on_strip(5), on_strip(105), on_strip(205))
    bare = on_strip(30, 40) | {'properties': {'platform': 'sentinel-1a'}}
    if other == 'STAC item':
        put(root / 'a.json', json.dumps(bare | {'stac_version': '1.0.0'}))
    else:
        put_features(root / f'{other}.geojson', bare if other == 'aoi' else on_strip(30, score=0.9))
    found = survey(root)
    assert (counts(found), found.findings.errors) == (dict(a=1, b=1, c=1), [])


@pytest.mark.parametrize(
    'summary',
    [
        {'images': 255, 'AP50': 76.6},
        {'images': {'train': 3}, 'annotations': 9},
        {'features': {'image': {'_type': 'Image'}}},
        {'shapes': 'polygons'},
    ],
)
def test_a_summary_with_a_label_formats_keys_is_no_labels(summary, root, survey):
    put(root / 'labels/a.txt', '0 0.5 0.5 0.2 0.2')
    put(root / 'classes.txt', 'ship')
    put(root / 'metrics.json', json.dumps(summary))
    assert counts(survey(root))['a'] == 1


def test_corrected_detections_are_labels(root, survey):
    put_features(root / 'detections.geojson', *(on_strip(x, score=0.9) for x in (5, 105, 205)))
    assert counts(survey(root)) == dict(a=1, b=1, c=1)


@pytest.mark.parametrize('suffix', ['shp', 'gpkg'])
def test_layers_in_utm(suffix, root, survey):
    west = 500_050 + 1000 * np.arange(3)
    shapes = shapely.to_wkb(shapely.box(west, 5e6 - 180, west + 200, 5e6 - 100))
    told = dict(crs='EPSG:32631', geometry_type='Polygon')
    pyogrio.raw.write(
        root / f'a1.{suffix}', shapes, [np.full(3, 'ship', object)], ['Class'], **told
    )
    targets = [(t.label, t.box) for image in survey(root).images for t in image.targets]
    assert targets == [('ship', (5, 10, 25, 18))] * 3


@pytest.mark.parametrize('by_control_points', [False, True])
@pytest.mark.parametrize(
    ('names', 'ships', 'leaks'),
    [('ab', (40, 40), True), ('ab', (5, 70), False), (('p20240301', 'p20240313'), (40, 40), False)],
)
def test_a_test_ship_is_not_trained_on(names, ships, leaks, by_control_points, tmp_path, survey):
    for split, east, name, ship in zip(('train', 'test'), (0, 32), names, ships, strict=True):
        utm_raster(tmp_path / f'{split}/{name}.tif', east, by_control_points)
        put_features(tmp_path / f'{split}/{name}.geojson', on_strip(ship))
    found = survey(tmp_path)
    assert (len(found.split('train')), len(found.split('test'))) == (not leaks, 1)
    assert kinds(found) == {'overlap across splits' if leaks else 'shared place'}
    assert f'test/{names[1]}.tif' in found.findings[0].message


@pytest.mark.parametrize(('name', 'drift'), [('port_2024010{}', 8), ('pass {}', 0)])
def test_one_port_on_many_dates_can_be_trained_on(name, drift, tmp_path, survey):
    for day in range(1, 5):
        utm_raster(tmp_path / f'{name.format(day)}.tif', drift * day)
        put_features(tmp_path / f'{name.format(day)}.geojson', on_strip(35))
    found = survey(tmp_path)
    assert (len(found.split('train')), len(found.split('val'))) == (3, 1)
    assert kinds(found) == {'one scene'}
