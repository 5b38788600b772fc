import importlib
import sys

import numpy as np
import pytest
import torch
from mmcv.ops import RoIAlign, nms, soft_nms
from mmdet.evaluation import bbox_overlaps
from mmdet.models.losses import FocalLoss

from mmorbit.compat import finder, ops, requirements
from mmorbit.errors import MMOrbitError


@pytest.fixture(autouse=True)
def our_ops(monkeypatch):
    for name in ('nms', 'roi_align'):  # where mmcv has compiled ones too
        monkeypatch.setattr(sys.modules[f'mmcv.ops.{name}'], 'ext_module', ops)


@pytest.mark.parametrize('offset', [0, 1])
@pytest.mark.parametrize('seed', range(3))
def test_nms_is_greedy_suppression(seed, offset):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 20, (60, 2))
    boxes = np.hstack([corners, corners + rng.uniform(2, 10, (60, 2))]).astype(np.float32)
    scores = rng.random(60, np.float32)
    overlaps = bbox_overlaps(boxes, boxes, use_legacy_coordinate=bool(offset))
    kept = []
    for index in np.argsort(-scores):
        if all(overlaps[index, other] <= 0.4 for other in kept):
            kept.append(index)
    assert nms(boxes, scores, 0.4, offset=offset)[1].tolist() == kept


@pytest.mark.parametrize('dtype', [torch.float32, torch.bfloat16])
def test_roi_align_reads_a_ramp_at_the_bin_centres(dtype):
    ramp = (torch.arange(16) + 0.5).expand(1, 1, 16, 16).to(dtype).requires_grad_()
    pooled = RoIAlign(2, spatial_scale=0.5)(ramp, torch.tensor([[0.0, 4, 4, 20, 12]]))
    assert pooled[0, 0].tolist() == [[4, 8], [4, 8]]
    pooled.sum().backward()
    assert ramp.grad.sum() == 4


def test_roi_align_gradients_match_finite_differences():
    features = torch.rand(2, 2, 6, 7, dtype=torch.double, requires_grad=True)
    rois = torch.tensor([[1, 0.3, 1, 5, 4.5], [0, 2, 2, 6.5, 5]], dtype=torch.double)
    assert torch.autograd.gradcheck(lambda x: RoIAlign((2, 3))(x, rois), features)


def test_other_ops_say_what_they_need():
    with pytest.raises(NotImplementedError, match='softnms needs compiled mmcv'):
        soft_nms(torch.tensor([[0.0, 0, 1, 1]]), torch.ones(1))


def test_an_installed_extension_wins(tmp_path, monkeypatch):
    (tmp_path / '_ext.py').write_text('compiled = True')
    finder.install()
    monkeypatch.setattr('mmcv.__path__', [str(tmp_path)])
    monkeypatch.setattr('mmcv._ext', None)
    monkeypatch.delitem(sys.modules, 'mmcv._ext')
    assert importlib.import_module('mmcv._ext').compiled is True


def test_a_missing_stack_is_named(monkeypatch):
    monkeypatch.setattr(requirements, 'find_spec', lambda name: None if name == 'mmdet' else name)
    with pytest.raises(MMOrbitError, match=r'Not installed: mmdet\..*\[mmdet\]'):
        requirements.require_stack()


def test_one_missing_helper_does_not_call_for_a_whole_stack(monkeypatch):
    monkeypatch.setattr(requirements, 'find_spec', lambda name: None if name == 'onnx' else name)
    with pytest.raises(MMOrbitError, match=r'pip install onnx$'):
        requirements.require_stack('onnx')


def test_focal_loss_equals_mmdets_own_for_a_cpu():
    logits, labels = torch.randn(20, 3, requires_grad=True), torch.arange(20) % 4
    ours = ops.sigmoid_focal_loss_forward, ops.sigmoid_focal_loss_backward
    results = [torch.zeros(20, 3), torch.zeros(20, 3)]
    for op, output in zip(ours, results, strict=True):
        op(logits.detach(), labels, torch.empty(0), output, gamma=2, alpha=0.25)
    loss = FocalLoss(reduction='none')(logits, labels)
    torch.testing.assert_close(results, [loss, *torch.autograd.grad(loss.sum(), logits)])
