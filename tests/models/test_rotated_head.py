import cv2
import numpy as np
import pytest
import torch
from mmdet.structures.mask import PolygonMasks
from mmengine.structures import InstanceData

from mmorbit.errors import MMOrbitError
from mmorbit.models import RotatedCentreHead
from mmorbit.models.rotated_codes import corners_of, encoded, likeness, unsuppressed
from mmorbit.ops.rotated import polygon_ious


def corners_by_opencv(boxes):
    return np.array([cv2.boxPoints(((x, y), (w, h), np.degrees(a))) for x, y, w, h, a in boxes])


def random_boxes(seed, count=50):
    return np.random.default_rng(seed).uniform((30, 30, 3, 3, -7), (60, 60, 50, 50, 7), (count, 5))


@pytest.mark.parametrize('square', [False, True])
def test_a_code_gives_its_box_back_at_any_angle(square):
    boxes = random_boxes(0)
    boxes[:, 3] = boxes[:, 2 if square else 3]
    corners = corners_of(encoded(torch.tensor(boxes))).numpy()
    assert polygon_ious(corners, corners_by_opencv(boxes)).diagonal().min() > 0.9999


def test_a_box_has_one_code_however_it_is_written():
    boxes = torch.tensor(random_boxes(1))
    for same in (
        boxes + torch.eye(5)[4] * np.pi,
        boxes[:, [0, 1, 3, 2, 4]] + torch.eye(5)[4] * np.pi / 2,
    ):
        assert torch.allclose(encoded(same), encoded(boxes), atol=1e-5)


def test_likeness_is_one_less_the_hellinger_distance_as_torch_integrates_it():
    first, second = (torch.tensor(random_boxes(seed, 8)) for seed in (2, 3))
    grid = torch.cartesian_prod(*[torch.arange(-60, 150, 0.5, dtype=torch.float64)] * 2)

    def density(box):
        cos, sin = box[4].cos(), box[4].sin()
        axes = torch.tensor([[cos, -sin], [sin, cos]]) * box[2:4]
        normal = torch.distributions.MultivariateNormal(box[:2], axes @ axes.T / 12)
        return normal.log_prob(grid).exp() / 4

    overlaps = [(density(a) * density(b)).sqrt().sum() for a, b in zip(first, second, strict=True)]
    expected = 1 - (1 - torch.stack(overlaps)).sqrt()
    assert torch.allclose(likeness(encoded(first), encoded(second)), expected, atol=1e-4)


def test_suppression_keeps_a_raft_and_drops_second_guesses():
    raft = [(40 + 6 * n, 40 - 6 * n, 90, 9, np.pi / 4) for n in range(5)]  # they overlap a little
    guesses = [(x + 8, y + 9, 80, 10, angle + 0.03) for x, y, _, _, angle in raft]
    codes, labels = encoded(torch.tensor(raft + guesses)), torch.tensor([0] * 9 + [1])
    assert unsuppressed(codes, labels, 0.4).tolist() == [True] * 5 + [False] * 4 + [True]


@pytest.mark.parametrize('bitmaps', [False, True])
def test_it_learns_the_rectangles_around_a_projects_masks(bitmaps):
    torch.manual_seed(0)
    boxes = [(24, 30, 40, 9, 0.8), (33, 21, 40, 9, 0.8), (70, 70, 20, 20, 0.4)]
    corners = corners_by_opencv(boxes)
    masks = PolygonMasks([[ring.ravel()] for ring in corners], 96, 96)
    truth = InstanceData(
        bboxes=masks.get_bboxes('hbox').tensor,
        labels=torch.tensor([0, 0, 1]),
        masks=masks.to_bitmap() if bitmaps else masks,
    )
    head, maps = RotatedCentreHead(2, 16), [torch.randn(1, 16, 24, 24)]
    optimizer = torch.optim.Adam(head.parameters(), 0.01)
    for step in range(150):
        optimizer.param_groups[0]['lr'] = 0.01 * (1 - step / 150)
        optimizer.zero_grad()
        sum(head.loss_by_feat(*head(maps), [truth], [{}]).values()).backward()
        optimizer.step()
    meta = dict(img_shape=(96, 96), scale_factor=(0.5, 0.5))
    (found,) = head.predict_by_feat(*head(maps), [meta], rescale=True)
    found = found[found.scores > 0.3].detach().numpy()
    ious = polygon_ious(found.corners / 2, corners)
    assert len(found) == 3 and ious.max(axis=0).min() > 0.75
    assert found.labels[ious.argmax(axis=0)].tolist() == [0, 0, 1]
    truth.pop('masks')
    with pytest.raises(MMOrbitError, match='with_mask=True'):
        head.loss_by_feat(*head(maps), [truth], [{}])
