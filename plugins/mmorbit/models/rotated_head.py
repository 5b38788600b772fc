"""`CentreHead` with a rotated box beside each upright one."""

import math
from typing import Any

import cv2
import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures.mask import BitmapMasks
from mmengine.structures import InstanceData
from torch import Tensor, nn

from mmorbit.errors import MMOrbitError
from mmorbit.models import rotated_codes
from mmorbit.models.centre_head import BOX_LOSS_WEIGHT, CentreHead, last_layer
from mmorbit.models.centre_targets import Claims, claim_cells
from mmorbit.ops.outlines import shape_of_mask

FIRST_SIZE = 0.5  # of the upright box's diagonal
MAX_LIKENESS = 0.4  # two hulls that touch along their sides have 0.12
CODE_LOSS_WEIGHTS = (0, 0, 1, 1, 1, 0.25, 0.25)


@MODELS.register_module()
class RotatedCentreHead(CentreHead):
    """Takes `CentreHead`'s arguments. Its detections have `corners`, of shape (n, 8), too.

    It learns the smallest rectangle around each of the truth's masks, so its pipeline needs
    `LoadAnnotations(with_mask=True, poly2mask=False)`, and any augmentation of masks serves.
    `test_cfg.nms.iou_threshold` applies to the ProbIoU of the rotated boxes.
    """

    def __init__(self, *args: Any, test_cfg: dict[str, Any] | None = None, **kwargs: Any) -> None:
        suppression = {'nms': {'type': 'nms', 'iou_threshold': MAX_LIKENESS}}
        super().__init__(*args, test_cfg=suppression | (test_cfg or {}), **kwargs)  # type: ignore[misc]
        self.loss_bbox.loss_weight /= 2
        self.conv_codes = last_layer(self.conv_sides.in_channels, rotated_codes.CODE_SIZE)

    def detections(self, score_thr: float | Tensor, *maps: Tensor) -> tuple[Tensor, ...]:
        """One image's scores, labels, upright boxes and corners, the best first."""
        scores, labels, boxes = self.peaks(score_thr, *maps)
        order = scores.argsort(descending=True)[: self.test_cfg.nms_pre]
        threshold = self.test_cfg.nms.iou_threshold
        kept = order[rotated_codes.unsuppressed(boxes[order, 4:], labels[order], threshold)]
        kept = kept[: self.test_cfg.max_per_img]
        return (
            scores[kept],
            labels[kept],
            boxes[kept, :4],
            rotated_codes.corners_of(boxes[kept, 4:]),
        )

    def _found(self, maps: list[Tensor], meta: dict[str, Any], rescale: bool) -> InstanceData:
        scores, labels, boxes, corners = self.detections(self.test_cfg.score_thr, *maps)
        boxes = boxes.clamp(min=0).minimum(boxes.new_tensor(meta['img_shape'][1::-1]).repeat(2))
        factors = boxes.new_tensor(meta['scale_factor'] if rescale else (1, 1))
        boxes, corners = boxes / factors.repeat(2), corners / factors.repeat(4)
        found = InstanceData(scores=scores, labels=labels, bboxes=boxes, corners=corners)
        return found[(boxes[:, :2] < boxes[:, 2:]).all(dim=1)]

    def _box_layers(self) -> list[nn.Conv2d]:
        return [self.conv_sides, self.conv_codes]

    def _boxes(self, raw: Tensor) -> Tensor:
        return coded(super()._boxes(raw[:, :4]), raw[:, 4:], self.stride)

    def _truth(self, instances: InstanceData) -> Tensor:
        if 'masks' not in instances:
            raise MMOrbitError(
                'RotatedCentreHead learns from outlines. Set with_mask=True in LoadAnnotations, '
                'and rotated=True in any TargetMosaic.'
            )
        masks, rows = instances.masks, []
        for mask in masks.masks:
            rings = [_hull(mask)] if isinstance(masks, BitmapMasks) else mask
            centre, sides, degrees = cv2.minAreaRect(
                np.concatenate(rings).reshape(-1, 2).astype('f')
            )
            rows.append([*centre, *np.maximum(sides, 1), math.radians(degrees)])
        codes = rotated_codes.encoded(instances.bboxes.new_tensor(rows).reshape(-1, 5))
        return torch.cat([instances.bboxes, codes], dim=1)

    def _claims(self, truth: Tensor, images: Tensor, shape: torch.Size) -> Claims:
        centres, sides, angles = rotated_codes.decoded(truth[:, 4:]).split([2, 2, 1], dim=1)
        unturned = torch.cat([centres - sides / 2, centres + sides / 2], dim=1)
        return claim_cells(unturned / self.stride, images, shape[0], shape[1], angles)

    def fit(
        self, drawn: Tensor, truth: Tensor, shares: Tensor, count: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        _, losses = super().fit(drawn[:, :4], truth[:, :4], shares, count)
        likeness = rotated_codes.likeness(drawn[:, 4:], truth[:, 4:])
        errors = (drawn - truth)[:, 4:].abs() * drawn.new_tensor(CODE_LOSS_WEIGHTS)
        misfit = BOX_LOSS_WEIGHT * (1 - likeness) + errors.sum(dim=1)
        return likeness.detach(), losses | {'loss_rotated': (shares * misfit).sum() / count}


def coded(boxes: Tensor, raw: Tensor, step: float | Tensor) -> Tensor:
    """The upright boxes, and then the codes, which start from those boxes' places and sizes."""
    first, last = boxes.detach().chunk(2, dim=1)
    centre = (first + last) / 2 + step * raw[:, :2]
    size = ((last - first).square().sum(dim=1, keepdim=True) + 1).log() / 2
    size = size + math.log(FIRST_SIZE) + raw[:, 2:3].clamp(-4, 4)
    stretch = raw[:, 3:5].clamp(-rotated_codes.MAX_STRETCH, rotated_codes.MAX_STRETCH)
    return torch.cat([boxes, centre, size, stretch, raw[:, 5:]], dim=1)


def _hull(mask: np.ndarray) -> np.ndarray:
    return np.asarray(shape_of_mask(mask).convex_hull.exterior.coords)
