"""Which files of a folder are images to learn from."""

import shutil
from pathlib import Path

import pytest

from label_writers import coco, counts, noise, only_error, put, put_voc, voc
from mmorbit.api import check
from mmorbit.cli import main
from mmorbit.errors import MMOrbitError


def label(root, name, label_format):
    if label_format == 'voc':
        put_voc(root / f'{name}.xml')
    else:
        put(root / f'{name}.txt', '0 .5 .5 .2 .2')


def numbered(root, label_format, missing):
    for number in range(1, 11):
        noise(root / f'{number}.png')
        if number not in missing:
            label(root, number, label_format)


def test_images_without_a_file_are_left_out_unless_told(tmp_path, survey):
    numbered(tmp_path, 'voc', missing=[3])
    assert '3' not in counts(survey(tmp_path))
    assert counts(survey(tmp_path, unlabelled='empty'))['3'] == 0


@pytest.mark.parametrize('missing', [[9, 10], [1, 3, 5, 7]])
def test_yolo_that_looks_unfinished_needs_an_option(missing, tmp_path, survey):
    numbered(tmp_path, 'yolo', missing)
    assert '--unlabelled' in only_error(survey(tmp_path))
    assert len(survey(tmp_path, unlabelled='skip').images) == 10 - len(missing)
    assert len(survey(tmp_path, unlabelled='empty').images) == 10


def test_a_list_whose_labels_stop_is_pointed_out(pictures, tmp_path, survey):
    coco(tmp_path / 'data', [*pictures[1:4], *(p._replace(shapes=[]) for p in pictures[5:8])])
    (finding,) = survey(tmp_path / 'data').findings
    assert (Path(finding.file).stem, finding.kind) == ('scène 5', 'labels stop')
    assert len(survey(tmp_path / 'data', unlabelled='skip').images) == 3


@pytest.mark.parametrize('label_format', ['voc', 'yolo'])
@pytest.mark.parametrize(
    ('labelled', 'band', 'used'),
    [('{}_VV', None, 'VV'), ('{}', None, 'VV'), ('{}_VH', None, 'VH'), ('{}_VV', 'vh', 'VH')],
)
def test_a_scenes_other_polarisation_is_not_empty_sea(
    label_format, labelled, band, used, tmp_path, survey
):
    for name in 'abc':
        noise(tmp_path / f'{name}_VV.png')
        noise(tmp_path / f'{name}_VH.png')
        label(tmp_path, labelled.format(name), label_format)
    assert counts(survey(tmp_path, band=band)) == {f'{name}_{used}': 1 for name in 'abc'}


@pytest.mark.parametrize(
    ('image', 'labels'),
    [
        ('{}/{}/image', '{}/{}/image'),
        ('images/{}/{}/7', 'labels/{}/{}/7'),
        ('{}/{}/im/a', '{}/{}/b/a'),
    ],
)
def test_namesakes_keep_their_own_labels_and_can_be_split(image, labels, tmp_path, survey):
    places = [(x, y) for x in range(3) for y in range(3)]
    for number, place in enumerate(places, 1):
        noise(tmp_path / f'{image.format(*place)}.png')
        put(tmp_path / f'{labels.format(*place)}.txt', '0 .5 .5 .2 .2\n' * number)
    found = survey(tmp_path)
    assert counts(found) == {image.format(*place): n for n, place in enumerate(places, 1)}
    assert (len(found.split('val')), [f.kind for f in found.findings]) == (1, ['unnamed classes'])


def with_copies(style, pictures):
    """As SSDD's voc_style: everything again for each split, and pictures of the boxes."""
    voc(style, pictures)
    for picture in pictures:
        noise(style / 'JPEGImages_BBox_GT' / picture.path.name)
        for part in {picture.split, picture.split.replace('test', 'test_inshore')}:
            for kind, suffix in (('JPEGImages', '.png'), ('Annotations', '.xml')):
                (style / f'{kind}_{part}').mkdir(exist_ok=True)
                shutil.copy(style / kind / (picture.path.stem + suffix), style / f'{kind}_{part}')


def described(found):
    return sorted((Path(one.file).name, one.split, len(one.targets)) for one in found.images)


def test_ssdd_as_it_is_unpacked(pictures, written, tmp_path, survey):
    expected, top = described(survey(written('voc'))), tmp_path / 'Official-SSDD-OPEN'
    for variant in ('BBox_SSDD', 'BBox_RBox_PSeg_SSDD'):
        with_copies(top / variant / 'voc_style', pictures)
    coco(style := top / 'BBox_SSDD/coco_style', pictures)
    for split in ('train', 'test'):
        (style / 'images').mkdir(exist_ok=True)
        (style / f'{split}2021').rename(style / 'images' / split)
    shutil.copytree(style / 'images/test', style / 'images/test_inshore')
    shutil.copy(
        style / 'annotations/instances_test2021.json', style / 'annotations/test_inshore.json'
    )
    for root in (top, top / 'BBox_SSDD', *top.glob('*/*')):
        found = survey(root)
        assert described(found) == expected
        assert {finding.kind for finding in found.findings} <= {'several styles'}
    assert 'BBox_RBox_PSeg_SSDD/voc_style/JPEGImages/' in survey(top).images[0].file
    assert described(found := survey(top, format='coco')) == expected and found.format == 'coco'


def test_copies_for_each_split_count_once_and_tell_the_split(pictures, written, tmp_path, survey):
    with_copies(tmp_path / 'data', pictures)
    shutil.rmtree(tmp_path / 'data/ImageSets')
    found = survey(tmp_path / 'data')
    assert (described(found), found.findings) == (described(survey(written('voc'))), [])


def test_a_detectors_runs_are_no_data(tmp_path, survey):
    numbered(tmp_path, 'yolo', missing=[])
    noise(tmp_path / 'runs/detect/predict/1.jpg')
    label(tmp_path / 'runs/detect/predict/labels', 1, 'yolo')
    assert len(survey(tmp_path).images) == 10


@pytest.fixture
def two_sets(tmp_path):
    """Their files have the same names, and their classes other numbers."""
    for name, classes in dict(first='ship\nrig', second='Buoy\nShip').items():
        for number in range(10):
            noise(tmp_path / f'{name}/{number}.png')
            put(tmp_path / f'{name}/{number}.txt', '0 .2 .2 .2 .2\n' * 2 + '1 .6 .6 .2 .2')
        put(tmp_path / name / 'classes.txt', classes)
    return [tmp_path / 'first', tmp_path / 'second']


def test_sets_are_joined_by_class_name(two_sets):
    splits = check(two_sets).summary['splits']
    assert splits['train']['targets'] == dict(Buoy=18, rig=9, ship=27)
    assert splits['val']['targets'] == dict(Buoy=2, rig=1, ship=3)


def test_joined_sets_may_differ_in_format_and_do_not_leak(written, pictures, tmp_path, capsys):
    root, other = written('yolo'), tmp_path / 'other'
    voc(other, [picture._replace(split='train') for picture in pictures])
    joined = check([root, other], labels='voc')
    assert (joined.format, joined.images) == ('yolo and voc', check(root).images)
    assert main(['check', str(root), str(other)]) == 0
    assert 'duplicate across splits: other/JPEGImages' in capsys.readouterr().out


def test_joined_folders_may_be_splits(written):
    root = written('labelme')
    assert check([root / 'train', root / 'test']).images == check(root).images
    with pytest.raises(MMOrbitError, match='lies within'):
        check([root, root / 'test'])
