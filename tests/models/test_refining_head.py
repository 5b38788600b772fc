import pytest
import torch
from mmdet.structures.mask import PolygonMasks
from mmengine.config import Config
from mmengine.structures import InstanceData
from torchvision.ops import box_iou

from mmorbit.models import RefiningCentreHead
from mmorbit.models.rotated_head import coded

META = dict(img_shape=(96, 96), scale_factor=(1, 1))
SHIPS = torch.tensor([[10.0, 12, 40, 22], [60, 50, 72, 84]])
EMPTY = torch.tensor([[14.0, 60, 40, 76]])


@pytest.fixture
def head(root):
    torch.manual_seed(0)
    refiner = Config.fromfile(root / 'tests/tiny_refining_config.py').refiner
    return RefiningCentreHead(1, 8, refiner=refiner)


def targets(boxes):
    rings = [[box[[0, 1, 2, 1, 2, 3, 0, 3]].numpy()] for box in boxes]
    labels = torch.zeros(len(boxes), dtype=torch.long)
    return InstanceData(bboxes=boxes, labels=labels, masks=PolygonMasks(rings, 96, 96))


def outputs(candidates):
    """Those of a centre head that gives each of these a score of 0.5, on an image of `SHIPS`."""
    centres, boxes = torch.full((1, 1, 24, 24), -20.0), torch.zeros(1, 4, 24, 24)
    for box in candidates:
        x, y = ((box[:2] + box[2:]) / 8).long()
        centres[0, 0, y, x], boxes[0, :, y, x] = 0, box
    image = 0.2 * torch.randn(1, 1, 96, 96)
    for x1, y1, x2, y2 in SHIPS.long():
        image[..., y1:y2, x1:x2] += 2
    return centres, 0 * centres, coded(boxes, torch.zeros(1, 7, 24, 24), 4), image


def test_it_tightens_loose_boxes_and_lowers_a_false_one(head):
    loose = torch.cat([SHIPS + torch.tensor([-1, -1, 1, 1]), EMPTY])
    optimizer = torch.optim.Adam(head.parameters(), 0.01)
    for _ in range(120):
        optimizer.zero_grad()
        losses = head.loss_by_feat(*outputs(loose), [targets(SHIPS)], [META], [None])
        sum(losses.values()).backward()
        optimizer.step()
    (found,) = head.eval().predict_by_feat(*outputs(loose), batch_img_metas=[META])
    before, after = (box_iou(SHIPS, boxes).amax(dim=1) for boxes in (loose, found.bboxes[:2]))
    assert (after > before + 0.04).all()
    assert found.scores[:2].min() > 0.5 and (found.scores[2:] < 0.2).all()


def test_a_batch_with_no_candidate_trains_and_finds_nothing(head):
    losses = head.loss_by_feat(*outputs([]), [targets(SHIPS)], [META], [None])
    sum(losses.values()).backward()
    assert losses['loss_score_refined'] == 0
    assert all(weight.isfinite().all() for weight in head.state_dict().values())
    assert not len(head.eval().peaks(0, *(one[0] for one in outputs([])))[0])


def test_a_candidate_in_a_crowd_is_no_negative(head):
    def surprise(crowd):
        losses = head.loss_by_feat(*outputs(EMPTY), [targets(SHIPS[:0])], [META], [crowd])
        return losses['loss_score_refined']

    assert surprise(None) > 0 == surprise(InstanceData(bboxes=EMPTY))
