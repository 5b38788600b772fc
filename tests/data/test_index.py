import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

from label_writers import Picture, corners, dota, put, random_set, voc, write_raster
from mmorbit.cli import main

SSDD_LEAKS = '000006 000033 000093 000227 000237 000243 000456 000502 000634 000637 001108 001122'


def kinds(found):
    return sorted((finding.kind, Path(finding.file).stem) for finding in found.findings)


def stems(images):
    return {Path(image.file).stem for image in images}


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob('*') if path.is_file()}


def test_every_problem_is_named_and_no_file_changes(pictures, tmp_path, survey):
    pictures[1].shapes.extend(
        [('boat', corners(box)) for box in [(5, 5, 5, 9), (500, 5, 510, 9), (-9, 5, 9, 9)]]
    )
    pictures[2].shapes.append(('Oil  Rig', corners((40, 40, 50, 50))))
    pictures[3] = pictures[3]._replace(size=(640, 640))
    voc(root := tmp_path / 'data', pictures)
    images = root / 'JPEGImages'
    (images / 'scène 5.png').write_bytes(b'not an image')
    (images / 'scène 6.png').unlink()
    shutil.copy(images / 'scène 4.png', images / 'scène 7.png')
    shutil.copy(root / 'Annotations/scène 4.xml', root / 'Annotations/scène 7.xml')
    before = snapshot(root)

    found = survey(root)
    assert kinds(found) == [
        ('box outside image', 'scène 1'),
        ('box outside image', 'scène 1'),
        ('class spelling', 'scène 2'),
        ('duplicate across splits', 'scène 7'),
        ('empty box', 'scène 1'),
        ('missing image', 'scène 6'),
        ('missing image', 'train'),
        ('size mismatch', 'scène 3'),
        ('unreadable image', 'scène 5'),
    ]
    assert found.classes == ('boat', 'oil rig', 'épave')
    assert stems(found.images) == {f'scène {n}' for n in range(14) if n not in (3, 5, 6, 7)}
    assert snapshot(root) == before


@pytest.mark.parametrize(('stated', 'upright'), [((40, 60), True), ((60, 40), False)])
def test_exif_rotation_follows_the_size_that_the_labels_state(tmp_path, survey, stated, upright):
    exif = Image.Exif()
    exif[274] = 6
    Image.new('L', (60, 40)).save(tmp_path / 'a.jpg', exif=exif)
    voc(tmp_path / 'data', [Picture(tmp_path / 'a.jpg', stated, 'train', [])])
    found = survey(tmp_path / 'data')
    (image,) = found.images
    assert ((image.width, image.height), image.upright) == (stated, upright)
    assert kinds(found) == [('EXIF rotation', 'a')]


@pytest.mark.parametrize(
    'pattern', ['P{}__1024__{}___0', 'scene{}_0_800_{}_900', 'ship{}_png.rf.a{}f', 's{}_x{}_y0']
)
def test_validation_shares_no_scene_with_training(tmp_path, survey, pattern):
    pictures = [
        picture._replace(
            path=picture.path.rename(tmp_path / (pattern.format(*divmod(number, 3)) + '.png')),
            split='train',
        )
        for number, picture in enumerate(random_set(tmp_path / 'originals', 0, count=60))
    ]
    dota(tmp_path / 'data', pictures)
    scene_of = {picture.path.stem: number // 3 for number, picture in enumerate(pictures)}
    found = survey(tmp_path / 'data')
    train, val = ({scene_of[stem] for stem in stems(found.split(s))} for s in ('train', 'val'))
    assert (len(train), len(val), train & val) == (18, 2, set())


def test_rasters_over_the_same_ground_stay_together(tmp_path, survey):
    rng = np.random.default_rng(0)
    for number in range(20):
        grid = rasterio.Affine(1, 0, 1000 * (number // 2) + 20 * (number % 2), 0, -1, 0)
        pixels = rng.integers(1, 255, (1, 40, 40), np.uint8)
        write_raster(tmp_path / f'r{number}.tif', pixels, crs='EPSG:3857', transform=grid)
        put(tmp_path / f'r{number}.txt', '0 .5 .5 .2 .2')
    first, second = (int(stem[1:]) for stem in stems(survey(tmp_path).split('val')))
    assert first // 2 == second // 2


def test_a_lone_scene_gives_validation_its_far_end(tmp_path, survey):
    Image.new('L', (2000, 600)).save(tmp_path / 'scene.png')
    put(tmp_path / 'scene.txt', '\n'.join(f'0 {x / 20} .5 .01 .03' for x in range(1, 20)))
    train, val = survey(tmp_path).images
    assert train.region[2] == val.region[0]
    assert (len(train.targets), len(val.targets)) == (16, 3)
    assert train.targets[-1].box[2] <= val.region[0] <= val.targets[0].box[0]


def test_own_validation_is_honoured(written, survey):
    root = written('labelme')
    (root / 'test').rename(root / 'valid')
    assert stems(survey(root).split('val')) == {'scène 0', 'scène 4', 'scène 8', 'scène 12'}


def test_negatives_join_training_unless_they_leak(written, survey, tmp_path, pictures):
    root, extra = written('voc'), tmp_path / 'land'
    Image.new('L', (9, 9), 5).save(random_set(extra, 1, count=1)[0].path.with_name('field.png'))
    shutil.copy(pictures[0].path, extra / 'leak.png')
    found = survey(root, extra)
    assert 'field' in stems(found.split('train'))
    assert kinds(found) == [('duplicate across splits', 'leak')]


def test_check_finds_ssdds_leaks(real_data, capsys):
    assert main(['check', str(real_data / 'ssdd'), '--json']) == 0
    summary = json.loads(capsys.readouterr().out)
    leaks = [f for f in summary['findings'] if f['kind'] == 'duplicate across splits']
    assert [Path(finding['file']).stem for finding in leaks] == SSDD_LEAKS.split()
    assert [split['images'] for split in summary['splits'].values()] == [824, 92, 232]
    assert (
        summary['anchors']['paper']['coverage']
        < 0.15
        < 0.85
        < summary['anchors']['fitted']['coverage']
    )


@pytest.mark.parametrize('damage', ['bad label', 'no targets', 'no labels'])
def test_check_fails_when_training_would(written, capsys, damage):
    root = written('yolo')
    for path in root.glob('*/labels/*'):
        path.unlink() if damage == 'no labels' else put(path, 'oops' * (damage == 'bad label'))
    assert main(['check', str(root), '--json']) == 1
    summary = json.loads(capsys.readouterr().out)
    assert not summary['trainable']
    assert 'error' in {finding['severity'] for finding in summary['findings']}


def test_check_ends_on_its_verdict(written, capsys):
    root = written('yolo')
    assert main(['check', str(root)]) == 0
    assert capsys.readouterr().out.endswith('The folder is ready for mmorbit train.\n')
    put(next(root.glob('*/labels/*')), 'oops')
    assert main(['check', str(root)]) == 1
    assert 'ready' not in capsys.readouterr().out
