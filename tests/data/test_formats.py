import json
import os
import re
import shutil
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio.control import GroundControlPoint

from label_writers import (
    WRITERS,
    Picture,
    bounds,
    corners,
    noise,
    only_error,
    put,
    put_voc,
    random_set,
    write_raster,
)
from mmorbit.api import check
from mmorbit.data.files import LARGEST_LABEL_FILE
from mmorbit.errors import MMOrbitError
from mmorbit.structures import Target

TEXT_FORMATS = ['coco', 'voc', 'cvat', 'yolo', 'labelme', 'dota', 'geojson']


def contents(found):
    return {
        unicodedata.normalize('NFC', Path(image.file).stem): (
            image.split,
            sorted((target.label, target.box) for target in image.targets),
        )
        for image in found.images
    }


def rewrite(root, change, encoding='utf-8'):
    for path in root.rglob('*'):
        if path.suffix in ('.json', '.geojson', '.xml', '.txt', '.yaml'):
            path.write_bytes(change(path.read_text(encoding='utf-8')).encode(encoding))


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize('label_format', WRITERS)
def test_each_reader_returns_what_was_written(label_format, seed, tmp_path, survey):
    pictures = random_set(tmp_path / 'originals', seed)
    WRITERS[label_format](tmp_path / 'data', pictures)
    found = survey(tmp_path / 'data')
    assert (found.format, found.classes) == (label_format.split()[0], ('boat', 'oil rig', 'épave'))
    assert {finding.kind for finding in found.findings} <= {'no label file'}
    assert {n: (s.replace('val', 'train'), t) for n, (s, t) in contents(found).items()} == {
        p.path.stem: (p.split, sorted((name, bounds(points)) for name, points in p.shapes))
        for p in pictures
    }


@pytest.fixture(scope='module')
def ssdd_pictures(real_data):
    root, pictures = real_data / 'ssdd', []
    for split in ('train', 'test'):
        for stem in (root / f'ImageSets/Main/{split}.txt').read_text().split():
            xml = ElementTree.parse(root / f'Annotations/{stem}.xml')
            size = tuple(int(xml.findtext(f'size/{side}')) for side in ('width', 'height'))
            shapes = [
                ('ship', [tuple(map(int, point.text.split(','))) for point in ship.find('segm')])
                for ship in xml.iter('object')
            ]
            pictures.append(Picture(root / f'JPEGImages/{stem}.jpg', size, split, shapes))
    return pictures


@pytest.fixture(scope='module')
def ssdd_contents(real_data, survey):
    return contents(survey(real_data / 'ssdd'))


@pytest.mark.parametrize('label_format', sorted(WRITERS.keys() - {'cvat'}))
def test_ssdd_is_the_same_set_in_every_format(
    label_format, ssdd_pictures, ssdd_contents, survey, tmp_path
):
    WRITERS[label_format](tmp_path / 'data', ssdd_pictures)
    converted = contents(survey(tmp_path / 'data'))
    shutil.rmtree(tmp_path / 'data')
    assert len(converted) == 1160 - 12
    assert converted == ssdd_contents


@pytest.mark.parametrize(
    'change',
    [
        lambda text: '\ufeff' + text,
        lambda text: text.replace('\n', '\r\n'),
        lambda text: '\n' + text.replace('\n', '  \n\n') + '\n\n',
    ],
    ids=['BOM', 'CRLF', 'blank lines and trailing spaces'],
)
@pytest.mark.parametrize('label_format', TEXT_FORMATS)
def test_text_as_people_save_it(label_format, change, written, survey):
    root = written(label_format)
    clean = contents(survey(root))
    rewrite(root, change)
    assert contents(survey(root)) == clean


@pytest.mark.parametrize('label_format', WRITERS)
def test_upper_case_suffixes_and_macos_accents(label_format, written, survey):
    root = written(label_format)
    clean = contents(survey(root))
    for path in [*root.rglob('*.png'), *root.rglob('*.tif')]:
        path.rename(path.with_name(unicodedata.normalize('NFD', path.stem) + path.suffix.upper()))
        path.with_name(f'._{path.name}').touch()
    assert contents(survey(root)) == clean


@pytest.mark.parametrize(
    ('label_format', 'pattern', 'replacement'),
    [
        ('coco', r'"file_name": "', r'\g<0>C:\\\\Users\\\\me\\\\'),
        ('labelme', r'"imagePath": "', r'\g<0>..\\\\images\\\\'),
        ('labelme', r'"imagePath": "[^"]*', r'"imagePath": "old.jpg'),
        ('voc', r'<filename>[^<]*', '<filename>scène 1.png'),
        ('voc', r'(\d)(</[xy]m)', r'\1.0\2'),
        ('voc', r'<(width|height)>\d+', r'<\1>0'),
        ('dota', r'(\d) ', r'\1.00 '),
        ('dota', r'(\d) ', r'\1,0 '),
        ('dota', r'(\d) ', r'\1,'),
        ('dota', r' 0(\n|$)', r' 0.93\1'),
        ('yolo', r'0\.(\d)', r'0,\1'),
        ('yolo', r'(\.\d+)(\n|$)', r'\1 0.5\2'),
        ('yolo polygons', r'(\.\d+)(\n|$)', r'\1 0.5\2'),
        ('coco', r'"(category|image)_id": \d+', r'\g<0>.0'),
        ('coco', r'"segmentation": \[\s*(\[[^]]*\])\s*\]', r'"segmentation": \1'),
        ('coco', r'"category_id": (\d+)', r'"category_id": "\1"'),
    ],
)
def test_fields_as_tools_write_them(label_format, pattern, replacement, written, survey):
    root = written(label_format)
    clean = contents(survey(root))
    rewrite(root, lambda text: re.sub(pattern, replacement, text))
    assert contents(survey(root)) == clean


@pytest.mark.parametrize(
    ('line', 'cause'),
    [
        ('0 .5 .5 .1 .1 1.2', 'line 1: its last number, 1.2, is no score'),
        ('9 .5 .5 .1 .1', 'class 9 is not in the list'),
        ('0 30 30 10 10', 'look like pixels'),
        ('0 .5 .5 .1', 'neither a box nor a polygon'),
        ('0 nan .5 .1 .1', 'not a finite number'),
    ],
)
def test_a_bad_line_is_named(line, cause, written, survey):
    root = written('yolo')
    put(root / 'train/labels/scène 1.txt', line)
    assert re.match(f'scène 1.txt: .*{cause}', only_error(survey(root)))


@pytest.mark.parametrize('label_format', TEXT_FORMATS)
def test_utf_16_is_read(label_format, written, survey):
    root = written(label_format)
    clean = contents(survey(root))
    rewrite(root, str, 'utf-16')
    assert contents(survey(root)) == clean


def test_xml_is_read_in_the_encoding_that_it_declares(written, survey):
    root = written('voc')
    for path in root.glob('*/*.xml'):
        text = path.read_text().replace('boat', '货船').replace('?>', ' encoding="GBK"?>')
        path.write_bytes(text.encode('gbk'))
    assert survey(root).classes == ('oil rig', 'épave', '货船')
    path.write_bytes('<annotation>货船</annotation>'.encode('gbk'))
    assert 'save it as UTF-8' in only_error(survey(root))


@pytest.mark.parametrize(
    ('box', 'cause'),
    [('1,5 2 30 30', 'write decimals with a point'), ('.1 .2 .5 .6', 'look like fractions')],
)
def test_coordinates_that_are_not_plain_pixels_are_refused(box, cause, tmp_path, survey):
    noise(tmp_path / 'a.png')
    sides = '<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>'.format(*box.split())
    put_voc(tmp_path / 'a.xml', f'<name>ship</name><bndbox>{sides}</bndbox>')
    assert cause in only_error(survey(tmp_path))


@pytest.mark.parametrize(
    ('settings', 'keypoints'),
    [
        ('kpt_shape: [2, 2]', '.1 .2 .4 .2'),
        ('kpt_shape: [2, 3]', '.1 .2 2 .4 .2 1 .9'),
        ('', '.1 .2 2 0 0 0'),
        ('', '.15 .6 .35 .6'),
    ],
)
def test_keypoints_are_no_polygon(settings, keypoints, tmp_path, survey):
    noise(tmp_path / 'a.png', (100, 100))
    put(tmp_path / 'data.yaml', f'names: [ship]\n{settings}')
    put(tmp_path / 'a.txt', f'0 .25 .6 .3 .1 {keypoints}')
    assert survey(tmp_path).images[0].targets == (Target('ship', (10, 55, 40, 65)),)


@pytest.mark.parametrize(
    ('attributes', 'with_a_polygon', 'crowd'),
    [
        (None, False, False),
        (None, True, True),
        (dict(occluded=False), True, False),
        (dict(occluded=False, is_crowd=True), True, True),
    ],
)
def test_a_brushed_mask_is_no_crowd(attributes, with_a_polygon, crowd, tmp_path, survey):
    noise(tmp_path / 'a.png', (8, 8))
    ids, runs = dict(image_id=1, category_id=1), dict(size=[8, 8], counts=[9, 3, 5, 3, 44])
    annotations = [dict(ids, segmentation=runs, iscrowd=1, attributes=attributes)]
    annotations += [dict(ids, segmentation=[[[5, 5], [7, 5], [7, 7]]])] * with_a_polygon
    images, categories = [dict(id=1, file_name='a.png')], [dict(id=1, name='panel')]
    content = dict(images=images, categories=categories, annotations=annotations)
    put(tmp_path / 'labels.json', json.dumps(content))
    first = survey(tmp_path).images[0].targets[0]
    assert (first.box, first.crowd) == ((1, 1, 3, 4), crowd)


def test_a_set_of_crowds_is_refused(written):
    root = written('coco')
    rewrite(root, lambda text: text.replace('"bbox"', '"iscrowd": 1, "bbox"'))
    assert 'no training image has a target' in check(root).findings[-1].message


def test_cvats_ellipses_masks_and_groups(tmp_path, survey):
    noise(tmp_path / 'a.png')
    shapes = (
        '<ellipse label="dish" cx="30" cy="30" rx="10" ry="4" rotation="90"/>'
        '<mask label="brushed" rle="1, 2, 2, 1" left="5" top="7" width="3" height="2"/>'
        '<box label="split" xtl="1" ytl="1" xbr="3" ybr="3" group_id="1"/>'
        '<box label="split" xtl="7" ytl="7" xbr="9" ybr="9" group_id="1"/>'
    )
    put(tmp_path / 'a.xml', f'<annotations><image name="a.png">{shapes}</image></annotations>')
    dish, brushed, split = survey(tmp_path).images[0].targets
    assert (dish.box, brushed.box, split.box) == ((26, 20, 34, 40), (6, 7, 8, 9), (1, 1, 9, 9))
    assert shapely.Polygon(np.reshape(brushed.outline, (-1, 2))).area == 3


def test_xml_entities_are_refused(written, survey):
    root = written('voc')
    put(
        root / 'Annotations/scène 1.xml',
        '<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>',
    )
    assert 'scène 1.xml: declares XML entities' in only_error(survey(root))


def test_a_huge_label_file_is_refused_unread(written, survey):
    root = written('labelme')
    os.truncate(root / 'train/scène 1.json', LARGEST_LABEL_FILE + 1)
    assert 'scène 1.json: over the limit of 1 GB' in only_error(survey(root))


def test_two_formats_need_a_choice(written, survey):
    root = written('voc')
    put(root / 'extra.json', json.dumps(dict(shapes=[])))
    with pytest.raises(MMOrbitError, match='--labels'):
        survey(root)
    assert len(survey(root, format='voc').images) == 14


def test_equal_names_in_two_splits_keep_their_own_labels(written, survey):
    root = written('yolo')
    clean = contents(survey(root))
    for kind, suffix in (('images', 'png'), ('labels', 'txt')):
        (root / f'test/{kind}/scène 4.{suffix}').rename(root / f'test/{kind}/scène 1.{suffix}')
    (renamed,) = (i for i in survey(root).split('test') if i.file.endswith('scène 1.png'))
    assert sorted((t.label, t.box) for t in renamed.targets) == clean['scène 4'][1]


def test_masks_that_could_mean_two_things_need_an_option(written, survey):
    root = written('masks')
    (root / 'classes.txt').unlink()
    with pytest.raises(MMOrbitError, match='--mask-ids'):
        survey(root)
    assert survey(root, mask_ids='class').classes == ('1', '2', '3')
    assert survey(root, mask_ids='instance').classes == ('object',)


def test_labelme_rectangles_circles_and_groups(tmp_path, survey):
    Image.new('L', (50, 50)).save(tmp_path / 'a.png')
    shapes = [
        dict(label='drawn backwards', points=[[9, 8], [1, 2]], shape_type='rectangle'),
        dict(label='round', points=[[20, 20], [23, 24]], shape_type='circle'),
        dict(label='split', points=corners((1, 1, 3, 3)), group_id=0),
        dict(label='split', points=corners((7, 7, 9, 9)), group_id=0),
        dict(label='dot', points=[[1, 1]], shape_type='point'),
    ]
    put(tmp_path / 'a.json', json.dumps(dict(shapes=shapes)))
    found = survey(tmp_path)
    assert [t.box for t in found.images[0].targets] == [
        (1, 2, 9, 8),
        (15, 15, 25, 25),
        (1, 1, 9, 9),
    ]
    assert 'shape 5 is a point' in found.findings[0].message


def test_geojson_needs_its_class_field_named(written, survey):
    root = written('geojson')
    rewrite(root, lambda text: text.replace('"class"', '"kind"'))
    assert '--class-field (it has: kind)' in survey(root).findings.errors[0].message
    assert survey(root, class_field='kind').classes == ('boat', 'oil rig', 'épave')


def test_geojson_lands_on_sentinel_1s_control_points(real_data, tmp_path, survey):
    with rasterio.open(real_data / 'rasters/iw-vv.tiff') as raster:
        at_sea = [GroundControlPoint(p.row, p.col, p.x, p.y, 0) for p in raster.gcps[0]]
        write_raster(tmp_path / 'scene.tif', raster.read(), gcps=at_sea, crs=raster.gcps[1])
    points = [at_sea[index] for index in (45, 47, 89, 45)]
    geometry = dict(type='Polygon', coordinates=[[(point.x, point.y) for point in points]])
    put(tmp_path / 'ships.geojson', json.dumps(dict(features=[dict(geometry=geometry)])))
    (target,) = survey(tmp_path).images[0].targets
    np.testing.assert_allclose(target.box, bounds([(p.col, p.row) for p in points]), atol=0.02)


def test_a_missing_image_is_not_replaced_from_another_split(written, survey):
    root = written('yolo')
    for split, number in (('train', 1), ('test', 4), ('train', 2), ('test', 8)):
        for path in root.glob(f'{split}/*/scène {number}.*'):
            path.rename(path.with_stem('first' if number in (1, 4) else 'second'))
    (root / 'test/images/second.png').unlink()
    found = survey(root)
    assert [f.kind for f in found.findings if 'second' in f.file] == ['missing image']
    assert [len(image.targets) for image in found.images if 'second' in image.file] == [2]


def test_images_of_masks_are_not_masks(written, survey):
    root = written('labelme')
    clean = contents(survey(root))
    (root / 'train').rename(root / 'train_with_mask')
    assert contents(survey(root)) == clean


@pytest.mark.parametrize(
    ('old', 'new', 'cause'),
    [
        ('"boat"', 'null', 'None is no class name'),
        ('"boat"', '"{{fileDirname}}"', 'cannot be a class'),
        ('"polygon"', '"blob"', "'blob' is unknown"),
    ],
)
def test_values_that_mean_nothing_are_errors(old, new, cause, written, survey):
    root = written('labelme')
    rewrite(root, lambda text: text.replace(old, new))
    assert cause in survey(root).findings.errors[0].message
