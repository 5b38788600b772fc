"""`RotatedCentreHead`, with a refinement pass over its candidates."""

from typing import Any

import torch
from mmdet.models.detectors import SingleStageDetector
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from mmorbit.models import rotated_codes
from mmorbit.models.crop_refiner import CropRefiner
from mmorbit.models.rotated_head import RotatedCentreHead

MIN_SCORE, MIN_TRAINING_SCORE = 0.08, 0.02  # of a candidate; each costs a crop
MIN_LIKENESS = 0.3  # to its target, of a positive
MAX_POSITIVES, MAX_NEGATIVES = 10, 5  # crops of a training image
JITTER = 0.06  # of a box's sides, since the centre head errs less on what it trains on
BOX_SHARE = 0.8  # the refiner's, times the boxes' IoU: one that differs much has taken in a quay
SCORE_LOSS_WEIGHT, FIT_LOSS_WEIGHTS = 4, {'loss_bbox': 2, 'loss_rotated': 0.5}


@MODELS.register_module()
class RefiningDetector(SingleStageDetector):
    """It hands a `RefiningCentreHead` the grey images, after the maps."""

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        return (*super().extract_feat(batch_inputs), batch_inputs[:, :1])


@MODELS.register_module()
class RefiningCentreHead(RotatedCentreHead):
    """For `RefiningDetector`. A detection is a mean of its candidate and the refiner's opinion.

    Args:
        refiner: `CropRefiner`'s arguments. The others are `RotatedCentreHead`'s.
    """

    def __init__(self, *args: Any, refiner: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.refiner = CropRefiner(**refiner)

    def forward(self, maps: Any) -> tuple[Tensor, ...]:
        return *super().forward(maps), maps[-1]

    def peaks(self, score_thr: float | Tensor, *maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        scores, labels, boxes = super().peaks(MIN_SCORE, *maps[:3])
        best = scores.argsort(descending=True)[: self.test_cfg.nms_pre]
        # One more, which scores 0: an exported batch norm needs a batch that is never empty.
        scores, labels, boxes = (
            torch.cat([one[best], one.new_zeros(1, *one.shape[1:])])
            for one in (scores, labels, boxes)
        )
        logits, refined = self.refiner(maps[3][None], 0 * scores, boxes[:, :4])
        scores = (scores * logits.sigmoid()).sqrt()
        (kept,) = torch.where(scores > score_thr)
        agreement = bbox_overlaps(boxes[:, :4], refined[:, :4], is_aligned=True)[:, None]
        boxes = boxes + BOX_SHARE * agreement * (refined - boxes)
        return scores[kept], labels[kept], boxes[kept]

    def predict_by_feat(  # type: ignore[override]
        self, *outputs: Tensor, batch_img_metas: list[dict[str, Any]], rescale: bool = False
    ) -> list[InstanceData]:
        images = zip(*outputs, batch_img_metas, strict=True)
        return [self._found(maps, meta, rescale) for *maps, meta in images]

    def loss_by_feat(self, *arguments: Any) -> dict[str, Tensor]:  # type: ignore[override]
        centres, logits, boxes, inputs, targets, metas, crowds = arguments
        losses = super().loss_by_feat(centres, logits, boxes, targets, metas, crowds)
        with torch.no_grad():
            centres = centres.where(self._outside(crowds, logits)[:, None] > 0, -torch.inf)
            drawn = [self._drawn(*one) for one in zip(targets, centres, logits, boxes, strict=True)]
        images = torch.cat([torch.full_like(one[0][:, 0], n) for n, one in enumerate(drawn)])
        candidates, truth, positive = map(torch.cat, zip(*drawn, strict=True))

        upright = candidates[:, :4]
        sides = (upright[:, 2:] - upright[:, :2]).repeat(1, 2)
        moved = upright + JITTER * sides * torch.randn_like(sides)
        logits, refined = self.refiner(inputs, images, moved)
        midway = (upright + refined[:, :4].detach()) / 2
        ious = positive * bbox_overlaps(midway, truth[:, :4], is_aligned=True)
        _, misfits = self.fit(refined, truth, positive.float(), max(int(positive.sum()), 1))
        surprise = binary_cross_entropy_with_logits(logits, ious, reduction='sum')
        return {
            **losses,
            **{f'{name}_refined': FIT_LOSS_WEIGHTS[name] * misfits[name] for name in misfits},
            'loss_score_refined': SCORE_LOSS_WEIGHT * surprise / max(len(ious), 1),
        }

    def _drawn(self, targets: InstanceData, *maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Some of one image's candidates, the truth of each, and whether it has any."""
        scores, _, boxes = super().peaks(MIN_TRAINING_SCORE, *maps)
        truth, positive = boxes, torch.zeros_like(scores).bool()
        if len(targets):
            truth = self._truth(targets)
            likeness, nearest = rotated_codes.likeness(boxes[:, None, 4:], truth[:, 4:]).max(dim=1)
            truth, positive = truth[nearest], likeness > MIN_LIKENESS
        # Without replacement: any positive, and negatives by their squared scores.
        odds = scores.square().masked_fill(positive, 1) / torch.empty_like(scores).exponential_()
        order = odds.argsort(descending=True)
        found, false = order[positive[order]], order[~positive[order]]
        kept = torch.cat([found[:MAX_POSITIVES], false[:MAX_NEGATIVES]])
        return boxes[kept], truth[kept], positive[kept]
