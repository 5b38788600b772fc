import json
import subprocess
import sys

import numpy as np
import pytest
from pycocotools import mask

import mmorbit
from label_writers import bounds, painted, put, voc
from mmorbit.cli import main


def perfect(pictures):
    """As `predict` writes them."""
    return [
        dict(file=picture.path.name, label=name, score=0.1, bbox=[x1, y1, x2 - x1, y2 - y1])
        for picture in pictures
        for name, points in picture.shapes
        for x1, y1, x2, y2 in [bounds(points)]
    ]


@pytest.fixture
def saved(tmp_path):
    def save(entries, name='found.json'):
        (tmp_path / name).write_text(json.dumps(entries), 'utf-8-sig')
        return tmp_path / name

    return save


def by_ids(pictures, labels):
    images = {one['file_name']: one['id'] for one in labels['images']}
    classes = {one['name']: one['id'] for one in labels['categories']}
    return [
        dict(image_id=images[one.pop('file')], category_id=classes[one.pop('label')], **one)
        for one in perfect(pictures)
        if one['file'] in images
    ]


def test_ids_are_those_of_the_splits_own_coco_file(written, pictures, saved, error_line, tmp_path):
    ids = (data := written('coco')) / 'annotations/instances_test2021.json'
    found = by_ids(pictures, json.loads(ids.read_bytes()))
    assert mmorbit.score(saved(found), data=data).scores['AP'] == pytest.approx(100)
    voc(other := tmp_path / 'voc', pictures)
    assert '--ids' in error_line('score', saved(found), '--data', other)
    assert mmorbit.score(saved(found), data=other, ids=ids).scores['AP'] == pytest.approx(100)
    from_zero = [one | dict(category_id=one['category_id'] - 1) for one in found]
    assert 'category_id' in error_line('score', saved(from_zero), '--data', data)


def test_numeric_stems_and_one_class_need_no_ids(pictures, saved, tmp_path):
    pictures = [
        one._replace(
            path=one.path.rename(one.path.with_stem(f'{number:04}')),
            shapes=[('ship', points) for _, points in one.shapes],
        )
        for number, one in enumerate(pictures)
    ]
    voc(tmp_path / 'voc', pictures)
    found = [
        dict(image_id=int(one['file'][:4]), category_id=0, bbox=one['bbox'], score=0.1)
        for one in perfect(pictures[::4])
    ]
    assert mmorbit.score(saved(found), data=tmp_path / 'voc').scores['AP'] == pytest.approx(100)


def test_subsets_and_notes_with_no_torch(written, pictures, saved, tmp_path):
    put((data := written('voc')) / 'ImageSets/Main/test_inshore.txt', 'scène 4\r\n')
    put(tmp_path / '[calm].txt', 'C:\\images\\scène 8.png\nscène 12.png')
    found = [one | dict(score=0.7) for one in perfect(pictures) if one['file'] != 'scène 4.png']
    script = 'import sys, mmorbit.cli as c; assert not c.main() and "torch" not in sys.modules'
    options = ['--data', data, '--subset', tmp_path / '[calm].txt', '--out', tmp_path / 'out']
    command = [sys.executable, '-c', script, 'score', saved(found), *options]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert all(text in said for text in ('[calm] images', 'outside the test', 'understated'))
    subsets = json.loads((tmp_path / 'out/metrics.json').read_bytes())['subsets']
    assert {name: round(one['AP']) for name, one in subsets.items()} == {
        'inshore': 0,
        '[calm]': 100,
    }


def test_corners_and_masks_are_scored(written, pictures, saved):
    found, data = [], written('coco')
    for picture in pictures:
        for name, points in picture.shapes:
            pixels = painted(picture._replace(shapes=[(name, points)]), [1])
            runs = mask.encode(np.asfortranarray(pixels))
            runs['counts'] = runs['counts'].decode()
            found.append(dict(file=picture.path.name, label=name, score=1, segmentation=runs))
            found[-1]['corners'] = np.ravel(points[::-1]).tolist()
    scores = mmorbit.score(saved(found), data=data).scores
    assert [scores[key] for key in ('AP', 'rotated_AP', 'mask_AP')] == pytest.approx([100] * 3)
    for one in found:  # a diamond has the same upright box, and half its area
        points = np.reshape(one.pop('corners'), (4, 2))
        one['poly'] = (0.499 * (points + np.roll(points, 1, 0))).ravel().tolist()
    scores = mmorbit.score(saved(found), data=data).scores
    assert scores['AP50'] == pytest.approx(100) and scores['rotated_AP75'] == 0


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        (dict(score=float('nan')), 'finite'),
        (dict(bbox=[1, 2, 3]), 'x, y, width'),
        (dict(bbox=[9, 9, -3, 3]), 'x, y, width'),
        (dict(corners=[1, 2, 3]), 'detection 1'),
        (dict(segmentation=dict(size=[5, 5], counts=[25])), 'its mask has the size'),
        (dict(file='elsewhere.png'), 'outside the test split'),
        (dict(label='whale'), 'whale'),
        (dict(file=None), "no 'image_id'"),
    ],
)
def test_bad_detections_are_named(written, pictures, saved, error_line, change, cause):
    found = saved([one | change for one in perfect(pictures[4:5])])
    line = error_line('score', found, '--data', written('voc'))
    assert cause in line and 'found.json' in line


def test_bad_files_are_named_and_an_empty_one_scores_zero(written, saved, error_line, tmp_path):
    data, empty = written('voc'), saved([])
    assert main(['score', str(empty), '--data', str(data)]) == 0
    put(bad := tmp_path / 'bad.txt', 'nowhere')
    for arguments in ([bad], [empty, '--subset', bad], [empty, '--ids', bad]):
        assert 'bad.txt' in error_line('score', *arguments, '--data', data)


def test_a_labelled_rotated_box_counts_before_the_outline(pictures, saved, tmp_path):
    voc(data := tmp_path / 'voc', [pictures[4]._replace(shapes=[('ship', [(9, 9), (40, 40)])])])
    points = [(9, 14), (14, 9), (40, 35), (35, 40)]
    turned = ''.join(f'<x{n}>{x}</x{n}><y{n}>{y}</y{n}>' for n, (x, y) in enumerate(points, 1))
    outline = '<point-1>9,9</point-1><point-2>40,9</point-2><point-3>9,40</point-3>'
    (label,) = data.glob('Annotations/*')
    more = f'<rotated_bndbox>{turned}</rotated_bndbox><segm>{outline}</segm></object>'
    put(label, label.read_text().replace('</object>', more))
    found = saved([dict(file='scène 4.png', label='ship', score=1, corners=points)])
    assert mmorbit.score(found, data=data).scores['rotated_AP'] == pytest.approx(100)
