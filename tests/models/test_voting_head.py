import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmdet.structures.mask import BitmapMasks
from mmengine.structures import InstanceData
from torch.nn.functional import avg_pool2d

from mmorbit.models.voting_head import VOTE_UNIT, VotingMaskHead

SHAPE = (64, 96)
# Left, top, right and bottom. The first two touch and share a class.
BOXES, LABELS = [[8, 8, 48, 24], [8, 24, 48, 40], [64, 44, 76, 56]], [1, 1, 0]


def rectangles(boxes, shape=SHAPE):
    masks = np.zeros((len(boxes), *shape), np.uint8)
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[top:bottom, left:right] = 1
    return masks


def sample(boxes=BOXES, labels=LABELS, **meta):
    meta = dict(img_shape=SHAPE, batch_input_shape=SHAPE, **meta)
    masks = BitmapMasks(rectangles(boxes), *SHAPE)
    truth = InstanceData(masks=masks, labels=torch.tensor(labels, dtype=torch.long))
    return DetDataSample(metainfo=meta, gt_instances=truth)


def ideal_outputs(boxes, labels):
    logits, votes = torch.zeros(1, 3, 32, 48), torch.zeros(1, 6, 16, 24)
    logits[:, 2], votes[:, 4], votes[:, 5] = 10, -1, 10
    rows, columns = torch.meshgrid(torch.arange(16), torch.arange(24), indexing='ij')
    for (left, top, right, bottom), label in zip(boxes, labels, strict=True):
        logits[0, label, top // 2 : bottom // 2, left // 2 : right // 2] = 20
        inside = torch.tensor(rectangles([(left, top, right, bottom)])[0, ::4, ::4], dtype=bool)
        votes[0, 0][inside] = ((left + right) / 4 - 2 * columns[inside] - 1) / VOTE_UNIT
        votes[0, 1][inside] = ((top + bottom) / 4 - 2 * rows[inside] - 1) / VOTE_UNIT
    return logits, votes


def assert_found(found, boxes, labels, shape, min_iou):
    assert len(found) == len(boxes)
    truth, masks = rectangles(boxes, shape).astype(bool)[:, None], found.masks.numpy()
    ious = (truth & masks).sum((2, 3)) / (truth | masks).sum((2, 3))
    assert ious.max(axis=1).min() > min_iou
    assert found.labels[ious.argmax(axis=1)].tolist() == labels
    return found[ious.argmax(axis=1)]


@pytest.mark.parametrize('zoom', [(1, 1), (2, 3), (0.5, 0.25)])
def test_ideal_votes_give_the_masks_in_the_original_pixels(zoom):
    # The last 8 rows and 16 columns are padding.
    shape = (int(56 * zoom[1]), int(80 * zoom[0]))
    meta = dict(ori_shape=shape, img_shape=(56, 80), scale_factor=(1 / zoom[0], 1 / zoom[1]))
    (found,) = VotingMaskHead(2, 8).predict_by_feat(*ideal_outputs(BOXES, LABELS), [meta], True)
    boxes = (np.array(BOXES) * (zoom * 2)).astype(int).tolist()
    assert assert_found(found, boxes, LABELS, shape, 0.95).bboxes.tolist() == boxes


def test_voting_for_a_neighbour_costs_more():
    head, truth = VotingMaskHead(2, 8), [sample().gt_instances]
    right = head.loss_by_feat(*ideal_outputs(BOXES, LABELS), truth)
    merged = head.loss_by_feat(*ideal_outputs([[8, 8, 48, 40], BOXES[2]], [1, 0]), truth)
    assert right['loss_cls'] == merged['loss_cls'] < 1e-3 and right['loss_mask'] < 0.05
    for name in ('loss_mask', 'loss_group', 'loss_vote'):
        assert merged[name] > 2 * right[name]


def test_it_learns_to_part_touching_objects_and_to_leave_an_empty_image():
    torch.manual_seed(0)
    painted = torch.tensor(rectangles(BOXES), dtype=torch.float32)
    ramps = torch.stack(torch.meshgrid(*map(torch.arange, SHAPE), indexing='ij')) / 32
    images = torch.stack([torch.cat([shown, ramps]) for shown in (painted, 0 * painted)])
    neck, head = torch.nn.Conv2d(5, 16, 1), VotingMaskHead(2, 16, num_convs=1)
    optimizer = torch.optim.Adam([*neck.parameters(), *head.parameters()], 0.02)
    samples = [sample(), sample([], [])]
    for _ in range(80):
        maps = [neck(avg_pool2d(images, stride)) for stride in (4, 8)]
        optimizer.zero_grad()
        sum(head.loss(maps, samples).values()).backward()
        optimizer.step()
    with torch.no_grad():
        found, nothing = head.predict(maps, samples)
    assert_found(found, BOXES, LABELS, SHAPE, 0.85)
    assert nothing.masks.shape == (0, *SHAPE) and nothing.bboxes.shape == (0, 4)


@pytest.mark.parametrize('boxes', [[], [[5, 5, 5, 5]], [[5, 5, 6, 6]], [[0, 0, 96, 64]] * 2])
def test_odd_labels_give_finite_gradients(boxes):
    head = VotingMaskHead(2, 8)
    maps = [torch.randn(1, 8, 64 // stride, 96 // stride) for stride in (4, 8, 16)]
    sum(head.loss(maps, [sample(boxes, [0] * len(boxes))]).values()).backward()
    assert all(weight.grad.isfinite().all() for weight in head.parameters())


@pytest.mark.parametrize('classes', [1, 3])
def test_seamless_masks_give_each_covered_pixel_its_likeliest_class(classes):
    logits = torch.randn(2, classes + 1, 16, 16, generator=torch.Generator().manual_seed(0))
    head = VotingMaskHead(classes, 4, test_cfg={'seamless': True})
    drawn = head.maps(logits, torch.zeros(2, 6, 8, 8))[0] > 0.5
    covered = logits.softmax(dim=1)[:, -1] < 0.5
    assert torch.equal(drawn.sum(dim=1), covered.long())
    assert torch.equal(drawn.long().argmax(dim=1)[covered], logits[:, :-1].argmax(dim=1)[covered])
