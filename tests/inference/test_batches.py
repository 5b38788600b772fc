import csv
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from mmorbit.cli import main

SHIPS = [(20, 20, 50, 26), (120, 100, 136, 110)]
PRODUCT = 'S1A_IW_GRDH_1SDV_20200102T030405_20200102T030430_030000_036F00_ABCD'
MEASUREMENT = 's1a-iw-grd-{}-20200102t030405-20200102t030430-030000-036f00-00{}.tiff'


@pytest.fixture
def predict(model, tmp_path):
    def run(*arguments, status=0):
        out = tmp_path / 'out'
        assert main([*map(str, ['predict', model, *arguments, '--out', out])]) == status
        return json.loads((out / 'detections.json').read_bytes())

    return run


def rows(tmp_path):
    return list(csv.DictReader((tmp_path / 'out/detections.csv').open(encoding='utf-8-sig')))


def test_the_tables_agree_and_names_stay_text(predict, network, sea, geotiff, tmp_path):
    network.masks = True
    found = predict(scene := geotiff(sea(SHIPS), 'baie, "été".tif'))
    assert [one['bbox'] for one in found] == [[20, 20, 30, 6], [120, 100, 16, 10]]
    assert {(one['file'], one['label']) for one in found} == {(str(scene), '=ship')}
    masks = coco_mask.decode([one['segmentation'] for one in found])
    assert (masks.sum(axis=2) == (sea(SHIPS) > 999)).all()
    features = json.loads((tmp_path / 'out/detections.geojson').read_bytes())['features']
    for row, feature in zip(rows(tmp_path), features, strict=True):
        assert (row['scene'], row['class'], row['unit']) == (str(scene), "'=ship", 'm')
        assert row.keys() == feature['properties'].keys()
        assert float(row['latitude']) == feature['properties']['latitude']
    assert [round(float(row['length'])) for row in rows(tmp_path)] == [300, 160]
    assert Image.open(tmp_path / 'out/review/baie, "été".jpg').width == 320


def test_a_bad_file_is_named_and_namesakes_do_not_collide(predict, sea, geotiff, tmp_path, capsys):
    for number, name in enumerate(('in/a/x.tif', 'in/b/X.tif', 'in/b/X.tiff')):
        geotiff(sea(SHIPS[:number]), name)
    whole = geotiff(sea(SHIPS), 'in/a/cut.tif')
    whole.write_bytes(whole.read_bytes()[:100_000])
    (notes := tmp_path / 'in/notes.xml').write_text('<notes/>')
    assert len(predict(tmp_path / 'in', tmp_path / 'gone.png', notes, status=1)) == 3
    errors = capsys.readouterr().err
    assert 'cut.tif' in errors and 'gone.png' in errors and 'notes.xml is no image' in errors
    assert '3 of 6' in errors
    assert len({path.name.lower() for path in tmp_path.glob('out/pictures/*')}) == 3


def test_a_rerun_repeats_only_what_changed(predict, network, sea, geotiff, tmp_path):
    def windows(*options):
        network.shapes.clear()
        found = predict(tmp_path, *options)  # which holds the outputs too
        return len(network.shapes), len(found)

    for name in ('a.tif', 'b.tif'):
        geotiff(sea(SHIPS[:1], (100, 100)), name)
    assert [windows(), windows()] == [(2, 2), (0, 2)]
    geotiff(sea((), (100, 100)), 'b.tif')
    assert [windows(), windows('--score-thr', 0.1)] == [(1, 1), (2, 1)]
    assert not (tmp_path / 'out/review/b.jpg').exists()


@pytest.mark.parametrize('form', ['folder', 'parent', 'zip', 'pair'])
def test_a_sentinel_product_is_one_scene(predict, sea, geotiff, tmp_path, form):
    product = tmp_path / f'in/{PRODUCT}.SAFE'
    pair = [
        geotiff(sea(SHIPS[:number]), product / 'measurement' / MEASUREMENT.format(band, number))
        for number, band in ((1, 'vh'), (2, 'vv'))
    ]
    geotiff(sea(SHIPS), product / 'preview/quick-look.tif')
    zipped = shutil.make_archive(tmp_path / PRODUCT, 'zip', tmp_path / 'in')
    inputs = dict(folder=[product], parent=[product.parent], zip=[zipped], pair=pair)[form]
    assert len(predict(*inputs, '--band', 'VH')) == 1
    assert len(predict(*inputs)) == 2
    assert {row['acquired'] for row in rows(tmp_path)} == {'2020-01-02T03:04:05Z'}


def test_another_zip_is_refused(model, tmp_path, capsys):
    zipfile.ZipFile(tmp_path / 'empty.zip', 'w').close()
    (tmp_path / 'cut.zip').write_bytes(b'PK')
    inputs = sorted(tmp_path.glob('*.zip'))
    assert main([*map(str, ['predict', model, *inputs, '--out', tmp_path / 'out'])]) == 1
    errors = capsys.readouterr().err
    assert 'empty.zip is not one radar product' in errors and 'Cannot unpack' in errors


@pytest.mark.parametrize('masks', [False, True])
@pytest.mark.parametrize('label_format', ['coco', 'labelme'])
def test_labels_read_back_and_corrections_survive(
    predict, network, sea, geotiff, survey, tmp_path, label_format, masks
):
    network.masks = masks
    scenes = [geotiff(sea(ships), f'{len(ships)}/x.tif') for ships in ([], SHIPS)]
    predict(*scenes, '--format', label_format)
    images = survey(tmp_path / 'out/dataset').images
    boxes = sorted([target.box for target in image.targets] for image in images)
    assert boxes[0] == [] and np.allclose(boxes[1], SHIPS)
    assert all(bool(one.outline) == masks for image in images for one in image.targets)

    (edited, *_) = tmp_path.glob('out/dataset/*.json')
    edited.write_text(corrected := edited.read_text() + ' ')
    predict(*scenes, '--format', label_format, '--min-length', 200)
    assert edited.read_text() == corrected


@pytest.mark.parametrize(
    ('options', 'cause'),
    [
        (['--scale', '0'], '--scale is 0'),
        (['--score-thr', 'nan'], '--score-thr is nan'),
        (['--shore-buffer', '5'], 'Add --exclude'),
        (['--aoi', 'gone.json'], 'No file at gone.json'),
    ],
)
def test_bad_options_give_one_line(model, error_line, options, cause):
    assert cause in error_line('predict', model, 'scene.tif', *options)


@pytest.mark.parametrize('name', ['scene.tif', 'chip.png', 'chip.jpg'])
def test_a_mistyped_input_is_called_missing(model, tmp_path, capsys, name):
    assert main([*map(str, ['predict', model, tmp_path / name, '--out', tmp_path / 'out'])]) == 1
    assert f'No image at {tmp_path / name}' in capsys.readouterr().err
