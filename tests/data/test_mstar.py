import json
import shutil

import numpy as np
import pytest
import shapely
from mmdet.evaluation import bbox_overlaps
from PIL import Image
from scipy.stats import ks_2samp

from mmorbit.data.mstar import mstar_folder
from mmorbit.data.mstar_layout import find_chips
from mmorbit.errors import MMOrbitError
from mmorbit.io.chips import bounding_box

CLASSES = ('2S1', 'D7', 'T62')


def labels(folder, split):
    return json.loads((folder / f'{split}.json').read_text())


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(
    'folder',
    ['15_DEG/BTR_60', 'TARGETS/TEST/15_DEG/COL1/btr-60/SN_1', 'BTR60/15', '15 deg/BTR60(SN_k10)'],
)
def test_layouts_as_people_have_them(tmp_path, folder):
    names = ('HB1.003', 'HB1.JPG', 'HB2.JPG', '._HB2.JPG', 'Thumbs.db')
    touch(tmp_path, *(f'{folder}/{name}' for name in names), '15_DEG/BTR70/HB3.jpg')
    assert [c.path.name for c in find_chips(tmp_path, ['BTR60'], [15])] == ['HB1.003', 'HB2.JPG']


@pytest.mark.parametrize('given', ['.', 'chips'])
def test_masks_are_paired_with_their_chips(tmp_path, given):
    touch(tmp_path, 'chips/15_DEG/D7/a.005.jpeg', 'masks/15_DEG/D7/a.005.png')
    (chip,) = find_chips(tmp_path / given, ['D7'], [15])
    assert chip.mask == tmp_path / 'masks/15_DEG/D7/a.005.png'


def test_a_missing_class_is_named(mstar_tree):
    shutil.rmtree(mstar_tree / '17_DEG/D7')
    with pytest.raises(MMOrbitError, match='No D7 chips at 17 degrees'):
        mstar_folder(mstar_tree, CLASSES, 15, 17)


def test_boxes_from_the_chip_follow_its_window(mstar_tree):
    folder = mstar_folder(mstar_tree, CLASSES, 15, 17)
    test = labels(folder, 'test')
    assert len(test['images']) == 12
    for image, target in zip(test['images'], test['annotations'], strict=True):
        x, y, width, height = target['bbox']
        block = bounding_box(np.asarray(Image.open(folder / image['file_name'])) == 255)
        np.testing.assert_allclose((x, y, x + width, y + height), block, atol=1)
        (ring,) = target['segmentation']
        assert shapely.MultiPoint(np.reshape(ring, (-1, 2))).bounds == (x, y, x + width, y + height)


def test_a_changed_chip_is_not_served_from_the_cache(mstar_tree):
    before = mstar_folder(mstar_tree, CLASSES, 15, 17)
    shutil.copy(mstar_tree / '15_DEG/D7/HB0.png', mstar_tree / '15_DEG/D7/HB1.png')
    assert mstar_folder(mstar_tree, CLASSES, 15, 17) != before


def test_real_chips_give_nothing_away_by_size_or_place(real_data):
    folder = mstar_folder(real_data / 'mstar', CLASSES, 15, 17)
    train, val, test = (labels(folder, split) for split in ('train', 'val', 'test'))
    assert [len(split['images']) for split in (train, val, test)] == [739, 82, 897]
    assert {(i['width'], i['height']) for i in test['images'] + val['images']} == {(126, 126)}
    assert {(i['width'], i['height']) for i in train['images']} == {(158, 158)}

    boxes = np.array([target['bbox'] for target in test['annotations']])
    classes = np.array([target['category_id'] for target in test['annotations']])
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    for axis in (0, 1):
        for label in (1, 2, 3):
            assert ks_2samp(centres[classes == label, axis], centres[:, axis]).statistic < 0.1
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    assert np.mean(bbox_overlaps(corners, corners.mean(axis=0, keepdims=True)) >= 0.5) < 0.25
