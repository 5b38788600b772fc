import numpy as np
import pytest
from scipy import ndimage

from mmorbit.transforms import SaliencyAugment


def plain_saliency(image):
    """The paper's steps without OpenCV."""
    levels, level = [], image.astype(float)
    for _ in range(6):
        zoom = np.divide(image.shape, level.shape)
        levels.append(ndimage.zoom(level, zoom, order=1, mode='nearest', grid_mode=True))
        for axis in (0, 1):
            level = ndimage.convolve1d(level, np.array([1, 4, 6, 4, 1]) / 16, axis, mode='mirror')
        level = level[::2, ::2]
    m0, m1, m2, m3, m4, m5 = levels
    total = sum(map(abs, (m0 - m1, m0 - m3, m0 - m5, m4 - m1, m2 - m3, m3 - m5)))
    return 255 * (total - total.min()) / (total.max() - total.min())


@pytest.mark.parametrize('shape', [(128, 128), (97, 150), (75, 83, 3), (64, 70, 1)])
@pytest.mark.parametrize('dtype', [np.uint8, np.float32])
def test_the_map_follows_the_paper(shape, dtype):
    image = np.random.default_rng(0).uniform(0, 60, shape).astype(dtype)
    image[20:40, 30:45] += 150
    result = SaliencyAugment(prob=1)({'img': image, 'gt_bboxes': 'kept'})
    assert (result['img'].shape, result['img'].dtype, result['gt_bboxes']) == (shape, dtype, 'kept')
    expected = plain_saliency(np.atleast_3d(image).mean(axis=2))[..., None]
    assert abs(np.atleast_3d(result['img']) - expected).max() < 0.51


@pytest.mark.parametrize('level', [0, 0.1, 77.7])
def test_a_flat_image_gives_zeros(level):
    image = np.full((50, 61, 3), level, np.float32)
    assert not SaliencyAugment(prob=1)({'img': image})['img'].any()


@pytest.mark.parametrize('prob', [0, 0.25, 1])
def test_prob_is_the_share_replaced(prob):
    np.random.seed(0)
    image = np.ones((8, 8), np.uint8)
    replaced = [not SaliencyAugment(prob)({'img': image})['img'].any() for _ in range(400)]
    assert np.mean(replaced) == pytest.approx(prob, abs=0.05)
