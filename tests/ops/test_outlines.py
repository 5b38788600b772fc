import numpy as np
import pytest
from pycocotools import mask as coco_mask
from scipy import ndimage

from mmorbit.ops.outlines import rings_of_shape, shape_of_mask, shape_of_rings
from mmorbit.ops.rle import runs_of
from mmorbit.structures import Mask


def blobs(seed):
    """Several patches, with holes."""
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), 1.5) > -0.1


@pytest.mark.parametrize('seed', range(10))
def test_a_mask_survives_being_polygons(seed):
    mask = blobs(seed)
    rings = rings_of_shape(shape_of_mask(mask))
    runs = coco_mask.merge(coco_mask.frPyObjects([ring.tolist() for ring in rings], 40, 50))
    assert np.array_equal(coco_mask.decode(runs), mask)
    assert shape_of_rings(rings).area == pytest.approx(mask.sum())


@pytest.mark.parametrize('corner', [(0, 0), (7, 3), (30, 20)])
@pytest.mark.parametrize('shape', [(60, 80), (40, 80)])
def test_a_windows_mask_is_placed_in_its_scene(corner, shape):
    mask, scene = blobs(0), np.zeros(shape, bool)
    left, top = corner[0], min(corner[1], shape[0] - 40)
    scene[top : top + 40, left : left + 50] = mask
    runs = runs_of(Mask((left, top, left + 50, top + 40), mask), shape)
    assert np.array_equal(coco_mask.decode(runs), scene)


@pytest.mark.parametrize('seed', range(10))
def test_a_tangled_ring_has_the_area_that_pycocotools_fills(seed):
    ring = np.random.default_rng(seed).uniform(0, 400, 16)
    filled = coco_mask.area(coco_mask.frPyObjects([ring.tolist()], 400, 400))[0]
    assert shape_of_rings([ring]).area == pytest.approx(filled, rel=0.01)


def test_a_ring_along_a_line_has_no_area():
    assert rings_of_shape(shape_of_rings([[0, 0, 5, 5, 9, 9], [1, 1, 1, 1, 1, 1]])) == []
