"""Our ops behind mmcv's own Python functions, against its compiled ones. `make test-stacks`."""

import copy
import sys

import pytest
import torch
from mmcv import _ext
from mmcv.ops import DeformConv2dPack, RoIAlign, batched_nms, roi_align

from mmorbit.compat import ops
from mmorbit.engine.tuned_path import tune

pytestmark = pytest.mark.skipif(_ext.__file__ == ops.__file__, reason='mmcv has no compiled ops')


@pytest.fixture
def compiled_and_ours(monkeypatch):
    def both(compute):
        compiled = compute()
        for name in ('nms', 'roi_align'):
            monkeypatch.setattr(sys.modules[f'mmcv.ops.{name}'], 'ext_module', ops)
        return compiled, compute()

    return both


def random_boxes(count, seed):
    """Some are smaller than a pixel, and some reach out of a 64 px image."""
    torch.manual_seed(seed)
    corners = 80 * torch.rand(count, 2) - 8
    return torch.cat([corners, corners + 40 * torch.rand(count, 2) ** 2], 1)


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize('offset', [0, 1])
@pytest.mark.parametrize('overlap', [0.1, 0.45, 0.7])
def test_nms_keeps_the_same_boxes(compiled_and_ours, overlap, offset, seed):
    boxes, scores, labels = random_boxes(2000, seed), torch.rand(2000), torch.randint(3, (2000,))
    settings = dict(type='nms', iou_threshold=overlap, offset=offset)
    compiled, ours = compiled_and_ours(lambda: batched_nms(boxes, scores, labels, settings)[1])
    assert ours.tolist() == compiled.tolist() and len(ours) < 2000


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize('aligned', [True, False])
@pytest.mark.parametrize(('size', 'scale', 'samples'), [(7, 0.25, 0), ((3, 14), 0.5, 2)])
def test_roi_align_and_its_gradient_agree(compiled_and_ours, size, scale, samples, aligned, seed):
    rois = torch.cat([torch.arange(50)[:, None] % 2, random_boxes(50, seed)], 1)
    features = torch.randn(2, 5, int(64 * scale), int(72 * scale), requires_grad=True)

    def pooled_and_gradient():
        pooled = roi_align(features, rois, size, scale, samples, 'avg', aligned)
        return pooled, *torch.autograd.grad(pooled.square().sum(), features)

    torch.testing.assert_close(*compiled_and_ours(pooled_and_gradient))


def test_the_tuned_layout_changes_no_result():
    plain = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), DeformConv2dPack(4, 4, 3), RoIAlign(3))
    torch.nn.init.normal_(plain[1].conv_offset.weight)
    tune(tuned := copy.deepcopy(plain))
    image, rois = torch.rand(1, 3, 16, 16), torch.tensor([[0.0, 1, 2, 9, 7]])
    torch.testing.assert_close(
        *((one[2](one[0](image), rois), one[:2](image)) for one in (tuned, plain))
    )
