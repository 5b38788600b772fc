import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch.nn.functional import avg_pool2d
from torchvision.ops import box_iou

from mmorbit.models import CentreHead
from mmorbit.models.centre_targets import claim_cells

SHAPE = (64, 96)
# The first two touch and share a class.
BOXES, LABELS = [[8, 8, 48, 22], [8, 22, 48, 38], [66, 45, 73, 51]], [1, 1, 0]


def sample(boxes=BOXES, labels=LABELS):
    truth = InstanceData(
        bboxes=torch.tensor(boxes, dtype=torch.float32).reshape(-1, 4),
        labels=torch.tensor(labels, dtype=torch.long),
    )
    return DetDataSample(metainfo=dict(img_shape=SHAPE), gt_instances=truth)


@pytest.mark.parametrize('seed', range(10))
def test_claims_equal_a_search_of_every_cell(seed):
    rng = np.random.default_rng(seed)
    corners, images = rng.uniform(0, (30, 20), (2, 12, 2)), rng.integers(3, size=12)
    boxes = np.hstack([corners.min(axis=0), corners.max(axis=0)])
    expected, (y, x) = {}, np.mgrid[0.5:20, 0.5:30]
    for number, (x1, y1, x2, y2) in enumerate(boxes):
        across, down = np.clip([0.12 * (x2 - x1), 0.12 * (y2 - y1)], 0.6, 3.5)
        squares = ((x - (x1 + x2) / 2) / across) ** 2 + ((y - (y1 + y2) / 2) / down) ** 2
        closeness = np.exp((squares.min() - squares) / 2).ravel()
        for cell in np.flatnonzero(closeness > 0.1):
            key = 600 * images[number] + cell
            expected[key] = max(expected.get(key, (0, 0)), (closeness[cell], -number))
    claims = claim_cells(torch.tensor(boxes), torch.tensor(images), 20, 30)
    assert claims.cells.tolist() == sorted(expected)
    rows = [expected[cell] for cell in sorted(expected)]
    assert np.column_stack([claims.closeness, -claims.targets]) == pytest.approx(np.array(rows))


def test_it_learns_touching_and_tiny_targets_and_an_empty_image():
    torch.manual_seed(0)
    painted = torch.zeros(3, *SHAPE)
    for layer, (left, top, right, bottom) in zip(painted, BOXES, strict=True):
        layer[top:bottom, left:right] = 1
    images = torch.stack([painted, 0 * painted])
    neck, head = torch.nn.Conv2d(3, 16, 9, padding=4), CentreHead(2, 16, 32)
    optimizer = torch.optim.Adam([*neck.parameters(), *head.parameters()], 0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 300)
    samples = [sample(), sample([], [])]
    for _ in range(300):
        maps = [neck(avg_pool2d(images, 4))]
        optimizer.zero_grad()
        sum(head.loss(maps, samples).values()).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        found, nothing = (one[one.scores > 0.5] for one in head.predict(maps, samples))
    ious, matches = box_iou(torch.tensor(BOXES), found.bboxes).max(dim=1)
    assert ious[:2].min() > 0.95 and ious[2] > 0.72  # half a pixel on each side of the tiny one
    assert found.labels[matches].tolist() == LABELS
    assert (len(found), len(nothing)) == (3, 0)


def test_a_crowd_of_targets_is_not_capped_and_padding_is_left_out():
    head, logits = CentreHead(1, 8), torch.full((1, 1, 128, 128), -9.0)
    logits[..., 1::4, 1::4] = 3
    head.conv_sides.weight.data.zero_(), head.conv_sides.bias.data.fill_(np.log(2.5 / 5))
    _, classes, boxes = head([torch.zeros(1, 8, 128, 128)])
    meta = dict(img_shape=(512, 256), scale_factor=(2, 2))
    (found,) = head.predict_by_feat(logits, classes.detach(), boxes.detach(), [meta], rescale=True)
    expected = [[x, y, x + 6, y + 6] for x in range(0, 128, 8) for y in range(0, 256, 8)]
    assert sorted(found.bboxes.round().tolist()) == expected


def test_a_peak_within_a_labelled_crowd_costs_nothing():
    head, empty = CentreHead(1, 8), [sample([], []).gt_instances]
    logits, boxes = torch.full((1, 1, 16, 24), -20.0), torch.zeros(1, 4, 16, 24)
    logits[..., 3, 10] = 3
    costs = [
        head.loss_by_feat(logits, logits, boxes, empty, [], [sample(crowd, [0]).gt_instances])
        for crowd in ([[36, 8, 48, 20]], [[8, 36, 20, 48]])
    ]
    assert sum(costs[0].values()) < 1e-6 and sum(costs[1].values()) > 1


@pytest.mark.parametrize('boxes', [[], [[5, 5, 5, 5]], [[95, 63, 96, 64]], [[0, 0, 96, 64]] * 2])
def test_odd_labels_give_finite_gradients(boxes):
    head = CentreHead(2, 8)
    maps = [torch.randn(1, 8, 16, 24)]
    sum(head.loss(maps, [sample(boxes, [0] * len(boxes))]).values()).backward()
    assert all(weight.grad.isfinite().all() for weight in head.parameters())
