"""Each kind of model from pixels to detections, in operations that ONNX has.

mmdet's own prediction branches on its data, so it cannot be exported as it is.
"""

from pathlib import Path
from typing import Any, ClassVar

import torch
from mmdet.models import MaskRCNN
from mmdet.models.dense_heads import SSDHead
from torch import Tensor, nn
from torchvision.ops import nms, remove_small_boxes, roi_align

from mmorbit.errors import MMOrbitError
from mmorbit.inference.export.framing import CropFraming, Framing
from mmorbit.inference.network import built_model
from mmorbit.models import CentreHead, VotingMaskHead
from mmorbit.weights.portable import ModelDescription

LEAST_SCORE = 1e-4
Candidates = tuple[Tensor, Tensor, Tensor]  # scores, labels and boxes


class Graph(nn.Module):
    """It takes its `framing`'s outputs, and then inputs with these `defaults`."""

    outputs: ClassVar[tuple[str, ...]]
    passed_on: ClassVar[tuple[str, ...]] = ()  # those of the framing's outputs that follow its own

    def __init__(self, model: Any, description: ModelDescription) -> None:
        super().__init__()
        self.model, self.framing = model, Framing(description.framing, model.data_preprocessor)
        self.defaults = {'least_score': description.threshold}


class BoxGraph(Graph):
    outputs = ('boxes', 'scores', 'labels')

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, least_score: Tensor
    ) -> tuple[Tensor, ...]:
        head, least = self.model.bbox_head, least_score.clamp(min=LEAST_SCORE)
        outputs = head(self.model.extract_feat(inputs))
        if isinstance(head, CentreHead):
            found = head.peaks(least, *(maps[0] for maps in outputs))
        else:
            logits, deltas = _rows(outputs[0], head.cls_out_channels), _rows(outputs[1], 4)
            shapes = [tuple(map(int, level.shape[2:])) for level in outputs[0]]  # always the same
            anchors = head.prior_generator.grid_priors(shapes, device='cpu')
            boxes = head.bbox_coder.decode(torch.cat(anchors), torch.cat(deltas))
            found = _by_class(torch.cat(logits), boxes[:, None], least)
        scores, labels, boxes = _suppressed(found, size, head.test_cfg)
        return boxes * _corner(shrinking), scores, labels


class MaskRCNNGraph(Graph):
    outputs = ('boxes', 'scores', 'labels', 'masks')

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, least_score: Tensor
    ) -> tuple[Tensor, ...]:
        heads, maps = self.model.roi_head, self.model.extract_feat(inputs)
        proposals = self._proposals(maps, size)
        logits, deltas = heads.bbox_head(_pooled(heads.bbox_roi_extractor, maps, proposals))
        decode = heads.bbox_head.bbox_coder.decode
        boxes = torch.stack([decode(proposals, part) for part in deltas.split(4, dim=1)], dim=1)
        found = _by_class(logits, boxes, least_score.clamp(min=LEAST_SCORE))
        scores, labels, boxes = _suppressed(found, size, heads.test_cfg)
        masks = heads.mask_head(_pooled(heads.mask_roi_extractor, maps, boxes))
        chosen = 0 * labels if heads.mask_head.class_agnostic else labels
        masks = masks[torch.arange(labels.shape[0]), chosen].sigmoid()
        return boxes * _corner(shrinking), scores, labels, masks

    def _proposals(self, maps: tuple[Tensor, ...], size: Tensor) -> Tensor:
        head, by_level = self.model.rpn_head, []
        logits, deltas = head(maps)
        grids = head.prior_generator.grid_priors([one.shape[2:] for one in maps], device='cpu')
        levels = zip(_rows(logits, 1), _rows(deltas, 4), grids, strict=True)
        for level, (logit, delta, anchors) in enumerate(levels):
            count = torch.sym_min(logit.shape[0], head.test_cfg.nms_pre)
            scores, best = logit[:, 0].sigmoid().topk(count)
            boxes = head.bbox_coder.decode(anchors[best], delta[best])
            boxes = boxes.clamp(min=0).minimum(_corner(size))
            kept = remove_small_boxes(boxes, max(head.test_cfg.min_bbox_size, 1e-6))
            by_level.append((scores[kept], torch.full_like(kept, level), boxes[kept]))
        scores, labels, boxes = map(torch.cat, zip(*by_level, strict=True))
        return _suppressed((scores, labels, boxes), size, head.test_cfg)[2]


class VotingGraph(Graph):
    """It ends at the maps: grouping votes is a loop, which `Votes` runs for both back ends."""

    outputs, passed_on = ('chances', 'ballots'), ('size',)

    def __init__(self, model: Any, description: ModelDescription) -> None:
        super().__init__(model, description)
        self.framing, self.defaults = CropFraming(description.framing, model.data_preprocessor), {}

    def forward(self, inputs: Tensor, size: Tensor, shrinking: Tensor) -> tuple[Tensor, ...]:
        head = self.model.mask_head
        chances, ballots = head.maps(*head(self.model.extract_feat(inputs)))
        return chances[0], ballots[0]


def graph_of(path: Path, description: ModelDescription) -> Graph:
    model = built_model(path, description)
    if isinstance(getattr(model, 'bbox_head', None), CentreHead | SSDHead):
        return BoxGraph(model, description).eval()
    if isinstance(getattr(model, 'mask_head', None), VotingMaskHead):
        return VotingGraph(model, description).eval()
    if isinstance(model, MaskRCNN):
        return MaskRCNNGraph(model, description).eval()
    raise MMOrbitError(f"{path} has none of the recipes' heads. Predict with it as it is.")


def _rows(levels: list[Tensor], width: int) -> list[Tensor]:
    return [level[0].permute(1, 2, 0).reshape(-1, width) for level in levels]


def _by_class(logits: Tensor, boxes: Tensor, least_score: Tensor) -> Candidates:
    """The background's logit is the last. A row has one box, or one for each class."""
    scores = logits.softmax(dim=1)[:, :-1]
    rows, labels = torch.where(scores >= least_score)
    return scores[rows, labels], labels, boxes[rows, labels % boxes.shape[1]]


def _suppressed(found: Candidates, size: Tensor, test_cfg: Any) -> Candidates:
    scores, labels, boxes = found
    boxes = boxes.clamp(min=0).minimum(_corner(size))
    apart = boxes + labels[:, None] * (size.max() + 1)  # `batched_nms` branches on their number
    kept = nms(apart, scores, test_cfg.nms.iou_threshold)[: test_cfg.max_per_img]
    return scores[kept], labels[kept], boxes[kept]


def _pooled(extractor: Any, maps: tuple[Tensor, ...], boxes: Tensor) -> Tensor:
    regions = torch.cat([0 * boxes[:, :1], boxes], dim=1)
    levels, parts, order = extractor.map_roi_levels(regions, extractor.num_inputs), [], []
    for level, layer in enumerate(extractor.roi_layers):
        (chosen,) = torch.where(levels == level)
        settings = (layer.output_size, layer.spatial_scale, layer.sampling_ratio, layer.aligned)
        parts.append(roi_align(maps[level], regions[chosen], *settings))
        order.append(chosen)
    return torch.cat(parts)[torch.cat(order).argsort()]


def _corner(size: Tensor) -> Tensor:
    """A height and width as x, y, x, y."""
    return torch.stack([size[1], size[0]] * 2)
