"""Predicting loses nothing of the user's, mixes nothing up, and accounts for each input."""

import csv
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from PIL import Image
from rasterio.control import GroundControlPoint

from mmorbit.cli import main
from mmorbit.output_folder import OutputFolder

SHIPS = [(20, 20, 50, 26), (120, 100, 136, 110)]
VRT = """<VRTDataset rasterXSize="400" rasterYSize="300"><VRTRasterBand dataType="UInt16" band="1">
<SimpleSource><SourceFilename relativeToVRT="1">{}</SourceFilename></SimpleSource>
</VRTRasterBand></VRTDataset>"""


@pytest.fixture
def predict(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, out='out', status=0):
        assert main(['predict', str(model), *map(str, arguments), '--out', out]) == status
        return json.loads(Path(out, 'detections.json').read_bytes())

    return run


def table(path):
    return list(csv.DictReader(Path(path).read_text(encoding='utf-8-sig').splitlines()))


def outcomes(out='out'):
    return {row['input']: (row['outcome'], row['detail']) for row in table(f'{out}/inputs.csv')}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob('*')}


def overwrite_keeping_dates(path, content):
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    'theirs',
    ['pictures/x.jpg', 'review/x.jpg', 'detections.json', 'detections.csv', 'inputs.csv'],
)
@pytest.mark.parametrize('rerun', [False, True])
def test_a_file_in_the_way_stops_it_with_nothing_written(
    predict, model, sea, geotiff, tmp_path, error_line, theirs, rerun
):
    scene, file = geotiff(sea(), 'x.tif'), tmp_path / theirs
    if rerun:
        predict(scene, out='.')
    file.parent.mkdir(exist_ok=True)
    file.write_text('theirs')
    before = contents(tmp_path)
    line = error_line('predict', model, scene, '--out', '.')
    assert theirs in line and '--out' in line and contents(tmp_path) == before


def test_a_result_never_replaces_an_input(predict, model, sea, geotiff, error_line):
    predict(geotiff(sea(SHIPS), 'x.tif'))
    assert 'replace the input' in error_line('predict', model, 'out/review/x.jpg', '--out', 'out')


@pytest.mark.parametrize('outs', [('in', 'in'), ('in/a', 'in/b'), ('.', '.')])
def test_results_are_not_taken_for_scenes(predict, sea, geotiff, outs):
    geotiff(sea(SHIPS), 'in/pictures/x.tif')
    for out in outs:
        assert len(predict('in', '--format', 'coco', out=out)) == 2
        assert [outcome for outcome, _ in outcomes(out).values()].count('read') == 1


def test_results_from_before_the_ledger_are_kept_and_not_scanned(predict, sea, geotiff, tmp_path):
    geotiff(sea(SHIPS), 'in/x.tif')
    for name in ('.done/x.json', 'pictures/x.jpg', 'detections.csv'):
        (tmp_path / 'in' / name).parent.mkdir(exist_ok=True)
        (tmp_path / 'in' / name).write_text('earlier')
    assert len(predict('in', out='in')) == 2
    kept = [path for path in tmp_path.glob('in/.mmorbit/earlier/**/*.*')]
    assert [path.read_text() for path in kept] == ['earlier'] * 2


def test_every_input_is_accounted_for(predict, sea, geotiff, tmp_path):
    numbered = [f'harbour-vv-{number:03}.tiff' for number in (1, 2, 10)] + ['harbour-vh-003.tiff']
    for name in (*numbered, 'bay_vv.tif', 'bay_vh.tif', 'work_dirs/x.tif', '.hidden.tif'):
        geotiff(sea(SHIPS), f'in/{name}')
    corners = [(0, 0, 1, 1), (0, 0, 2, 2), (0, 9, 1, 2), (9, 0, 2, 1)]
    geotiff(sea(), 'in/odd.tif', crs=4326, gcps=[GroundControlPoint(*one) for one in corners])
    (tmp_path / 'in/notes.txt').touch()
    (tmp_path / 'in/twin.tif').symlink_to('bay_vv.tif')
    (tmp_path / 'in/dangling.tif').symlink_to('gone.tif')
    os.mkfifo(tmp_path / 'in/pipe.tif')
    (tmp_path / 'empty').mkdir()
    assert len(predict('in', 'empty', status=1)) == 10
    assert {name.removeprefix('in/'): outcome for name, (outcome, _) in outcomes().items()} == {
        **dict.fromkeys([*numbered, 'bay_vv.tif'], 'read'),
        **dict.fromkeys(['bay_vh.tif', 'twin.tif'], 'merged'),
        **dict.fromkeys(['notes.txt', 'work_dirs', '.hidden.tif'], 'skipped'),
        **dict.fromkeys(['odd.tif', 'dangling.tif', 'pipe.tif', 'empty'], 'failed'),
    }
    assert 'bay_vv.tif' in outcomes()['in/bay_vh.tif'][1]


def test_a_second_prediction_in_the_folder_is_refused(model, sea, geotiff, tmp_path, error_line):
    command = ('predict', model, geotiff(sea()), '--out', tmp_path / 'out')
    with OutputFolder(tmp_path / 'out').locked('prediction'), ThreadPoolExecutor() as other:
        assert 'Another prediction is running' in other.submit(error_line, *command).result()


@pytest.mark.parametrize('role', ['scene', 'mask'])
def test_a_rerun_follows_the_source_of_a_nested_vrt(predict, sea, geotiff, tmp_path, role):
    (tmp_path / 'inner.vrt').write_text(VRT.format('source.tif'))
    (tmp_path / 'outer.vrt').write_text(VRT.format('inner.vrt'))
    if role == 'scene':
        arguments, first, second = ['outer.vrt'], sea(SHIPS[:1]), sea(SHIPS)
    else:
        arguments = [geotiff(sea(SHIPS)), '--aoi', 'outer.vrt']
        first, second = (np.uint16(sea(ships) > 999) for ships in (SHIPS[:1], SHIPS))
    source = geotiff(first, 'source.tif')
    assert len(predict(*arguments)) == 1
    overwrite_keeping_dates(source, geotiff(second, 'next.tif').read_bytes())
    assert len(predict(*arguments)) == 2


def test_a_rerun_follows_a_world_file(predict, sea, tmp_path):
    def longitude():
        predict('scene.tif')
        return table('out/detections.csv')[0]['longitude']

    Image.fromarray(sea(SHIPS)).save('scene.tif')
    Path('scene.tif.aux.xml').write_text('<PAMDataset><SRS>EPSG:4326</SRS></PAMDataset>')
    assert longitude() == ''
    (world := tmp_path / 'scene.tfw').write_text('1e-4\n0\n0\n-1e-4\n3\n-45\n')
    assert longitude().startswith('3.00')
    overwrite_keeping_dates(world, b'1e-4\n0\n0\n-1e-4\n4\n-45\n')
    assert longitude().startswith('4.00')


@pytest.mark.parametrize('scene', ['x.tif', 'x.vrt'])
@pytest.mark.parametrize('label_format', ['coco', 'labelme'])
def test_corrected_labels_keep_their_image_through_moves_and_changes(
    predict, sea, geotiff, survey, tmp_path, scene, label_format
):
    geotiff(sea(SHIPS), 'old/x.tif')
    (tmp_path / 'old/x.vrt').write_text(VRT.format('x.tif'))
    predict(f'old/{scene}', '--format', label_format, out='old/out')
    (labels,) = tmp_path.glob('old/out/dataset/*.json')
    labels.write_text(labels.read_text().replace('=ship', 'tanker'))
    (tmp_path / 'old').move(tmp_path / 'new')
    predict(f'new/{scene}', '--format', label_format, out='new/out')
    shutil.move('new/out', 'alone')
    geotiff(sea(), 'new/x.tif')
    (image,) = {one.file: one for one in survey(tmp_path / 'alone/dataset').images}.values()
    assert {target.label for target in image.targets} == {'tanker'}
    with rasterio.open(image.file) as copy:
        assert (copy.read(1) == sea(SHIPS)).all()
