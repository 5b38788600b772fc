from types import SimpleNamespace

import numpy as np
import pytest
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes
from mmdet.structures.mask import BitmapMasks, PolygonMasks
from mmengine import Config

from mmorbit.io.chips import bounding_box
from mmorbit.ops.motion import motion_matrix
from mmorbit.transforms import RotateShiftMirror

HEIGHT, WIDTH = 90, 120
ELL = np.array([30, 25, 80, 25, 80, 38, 44, 38, 44, 65, 30, 65], float)
BOX = [30, 25, 80, 65]


def sample(kind):
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    if kind == 'box':
        pixels = np.hypot((x - 55) / 25, (y - 45) / 20) <= 1
    else:
        pixels = (x > 30) & (y > 25) & (((x < 80) & (y < 38)) | ((x < 44) & (y < 65)))
    results = {
        'img': np.dstack([pixels * 255] * 3).astype(np.uint8),
        'gt_bboxes': HorizontalBoxes(np.array([BOX], np.float32)),
        'gt_bboxes_labels': np.array([2]),
        'gt_ignore_flags': np.array([False]),
    }
    if kind == 'polygon':
        results['gt_masks'] = PolygonMasks([[ELL]], HEIGHT, WIDTH)
    if kind == 'bitmap':
        results['gt_masks'] = BitmapMasks([pixels.astype(np.uint8)], HEIGHT, WIDTH)
    return results


def fixed(degrees=0, shift=(0, 0), mirror=False):
    transform = RotateShiftMirror()
    transform.draw = lambda size, moving: motion_matrix(size, degrees, np.array(shift), mirror)
    return transform


@pytest.mark.parametrize('kind', ['box', 'polygon', 'bitmap'])
@pytest.mark.parametrize('seed', range(10))
def test_boxes_and_masks_follow_the_pixels(kind, seed):
    np.random.seed(seed)
    result = RotateShiftMirror(max_degrees=180, max_shift=0.3)(sample(kind))
    bright = result['img'][..., 0] > 127
    np.testing.assert_allclose(result['gt_bboxes'].numpy()[0], bounding_box(bright), atol=1.3)
    if kind != 'box':
        mask = result['gt_masks'].to_ndarray()[0].astype(bool)
        assert (mask & bright).sum() / (mask | bright).sum() > 0.95


@pytest.mark.parametrize('degrees', [0, 20, 45, 90])
def test_a_box_alone_turns_as_its_inscribed_ellipse(degrees):
    x1, y1, x2, y2 = fixed(degrees)(sample('box'))['gt_bboxes'].numpy()[0]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    expected = np.hypot(50 * cos, 40 * sin), np.hypot(50 * sin, 40 * cos)
    assert (x2 - x1, y2 - y1) == pytest.approx(expected, abs=0.01)


def test_a_mirror_is_exact():
    result = fixed(mirror=True)(sample('polygon'))
    assert (result['img'] == sample('polygon')['img'][:, ::-1]).all()
    assert result['gt_bboxes'].numpy().tolist() == [[40, 25, 90, 65]]


def test_borders_are_dark():
    moved = fixed(30, (10, 0))({'img': np.full((HEIGHT, WIDTH, 3), 200, np.uint8)})['img']
    assert not moved[[0, 0, -1], [0, -1, 0]].any()


def test_a_cut_target_is_boxed_by_what_is_left():
    result = fixed(shift=(0, -40))(sample('polygon'))
    assert result['gt_bboxes'].numpy().tolist() == [[30, 0, 44, 25]]


@pytest.mark.parametrize('kind', ['box', 'polygon', 'bitmap'])
def test_a_lost_target_takes_its_labels_with_it(kind):
    result = fixed()(fixed(shift=(200, 0))(sample(kind)))
    keys = result.keys() & {'gt_bboxes', 'gt_bboxes_labels', 'gt_ignore_flags', 'gt_masks'}
    assert {len(result[key]) for key in keys} == {0}


@pytest.mark.parametrize('recipe', ['ssd_resnet_go', 'ssd_resnet_fitted'])
@pytest.mark.parametrize(('progress', 'untouched'), [(0.5, False), (0.95, True)])
def test_a_recipe_ends_on_speckle_as_it_is(root, recipe, progress, untouched):
    step = Config.fromfile(root / f'configs/{recipe}.py').train_dataloader.dataset.pipeline[3]
    speckle = np.random.default_rng(0).integers(1, 256, (HEIGHT, WIDTH, 3), np.uint8)
    np.random.seed(0)
    for _ in range(6):
        given = sample('polygon') | {'img': speckle, 'dataset': SimpleNamespace(progress=progress)}
        shown = TRANSFORMS.build(step)(given)['img']
        assert any((shown == speckle[:, ::way]).all() for way in (1, -1)) == untouched
