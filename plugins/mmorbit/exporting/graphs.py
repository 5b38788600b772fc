"""Each kind of model from pixels to detections, in operations that ONNX has.

mmdet's own prediction branches on its data, so it cannot be exported as it is.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import torch
from mmdet.models.dense_heads import DETRHead, YOLOV3Head, YOLOXHead
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy
from torch import Tensor, nn
from torchvision.ops import nms, remove_small_boxes, roi_align

from mmorbit.engine.export import why_no_graph
from mmorbit.engine.torch_backend import built_model
from mmorbit.errors import MMOrbitError
from mmorbit.exporting.dense_heads import decoded, rows_of
from mmorbit.exporting.framing import CropFraming, Framing, sides_of
from mmorbit.model_file.portable import ModelDescription
from mmorbit.models import CentreHead, RotatedCentreHead, VotingMaskHead

MIN_SCORE_THR, MAX_CANDIDATES = 1e-5, 10_000
Candidates = tuple[Tensor, Tensor, Tensor]  # scores, labels and boxes


class Graph(nn.Module):
    """It takes its `framing`'s outputs, and then inputs with these `defaults`."""

    outputs: tuple[str, ...]
    passed_on: ClassVar[tuple[str, ...]] = ()  # those of the framing's outputs that follow its own

    def __init__(self, model: Any, description: ModelDescription) -> None:
        super().__init__()
        self.model, self.framing = model, Framing(description.preprocess, model.data_preprocessor)
        self.defaults = {'score_thr': description.threshold}

    def limits(self, inputs: Tensor, size: Tensor) -> Tensor:
        """mmdet's `img_shape`, which takes in the padding of a pipeline but not a model's own."""
        return sides_of(inputs, 2) if self.framing.preprocess.pads else size


class BoxGraph(Graph):
    outputs = ('boxes', 'scores', 'labels')

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, score_thr: Tensor
    ) -> tuple[Tensor, ...]:
        head, least = self.model.bbox_head, score_thr.clamp(min=MIN_SCORE_THR)
        outputs = head(self.model.extract_feat(inputs))
        if isinstance(head, CentreHead):
            found = head.peaks(least, *(maps[0] for maps in outputs))
        else:
            scores, boxes = decoded(head, outputs)
            found = _above(scores, boxes[:, None], least)
        clips = not isinstance(head, YOLOXHead | YOLOV3Head)  # before suppressing
        limits = self.limits(inputs, size) if clips else None
        scores, labels, boxes = _suppressed(found, limits, head.test_cfg)
        return _in_image(boxes, size, shrinking), scores, labels


class RotatedGraph(Graph):
    outputs = ('boxes', 'scores', 'labels', 'corners')

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, score_thr: Tensor
    ) -> tuple[Tensor, ...]:
        maps = [one[0] for one in self.model.bbox_head(self.model.extract_feat(inputs))]
        found = self.model.bbox_head.detections(score_thr.clamp(min=MIN_SCORE_THR), *maps)
        scores, labels, boxes, corners = found
        corners = corners * _corner(shrinking).repeat(2)
        return _in_image(boxes, size, shrinking), scores, labels, corners


class DETRGraph(Graph):
    outputs = ('boxes', 'scores', 'labels')

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, score_thr: Tensor
    ) -> tuple[Tensor, ...]:
        shape = tuple(inputs.shape[2:])
        sample = SimpleNamespace(batch_input_shape=shape, img_shape=shape)
        logits, boxes = (layers[-1, 0] for layers in self.model(inputs, [sample], mode='tensor'))
        scores, labels = logits.softmax(dim=1)[:, :-1].max(dim=1)
        order = scores.argsort(descending=True)[: self.model.test_cfg.max_per_img]
        kept = order[scores[order] >= score_thr]
        boxes = bbox_cxcywh_to_xyxy(boxes[kept]) * _corner(sides_of(inputs, 2))
        return _in_image(boxes, size, shrinking), scores[kept], labels[kept]


class RCNNGraph(Graph):
    """Faster, Cascade and Mask R-CNN. The first and last are cascades of one stage."""

    def __init__(self, model: Any, description: ModelDescription) -> None:
        super().__init__(model, description)
        self.outputs = ('boxes', 'scores', 'labels', 'masks')[: 3 + model.roi_head.with_mask]

    def forward(
        self, inputs: Tensor, size: Tensor, shrinking: Tensor, score_thr: Tensor
    ) -> tuple[Tensor, ...]:
        heads, maps = self.model.roi_head, self.model.extract_feat(inputs)
        limits = self.limits(inputs, size)
        regions, logits = self._proposals(maps, limits), []
        for extractor, head in _stages(heads.bbox_roi_extractor, heads.bbox_head):
            logit, deltas = head(_pooled(extractor, maps, regions))
            parts = [head.bbox_coder.decode(regions, part) for part in deltas.split(4, dim=1)]
            boxes = torch.stack(parts, dim=1).clamp(min=0).minimum(_corner(limits))
            best = logit[:, :-1].argmax(dim=1) % boxes.shape[1]
            regions = boxes[torch.arange(best.shape[0]), best]
            logits.append(logit)
        scores = torch.stack(logits).mean(dim=0).softmax(dim=1)[:, :-1]
        found = _above(scores, boxes, score_thr.clamp(min=MIN_SCORE_THR))
        scores, labels, boxes = _suppressed(found, limits, heads.test_cfg)
        results = boxes * _corner(shrinking), scores, labels  # a mask spans its box as it is
        if not heads.with_mask:
            return results
        masks = [
            head(_pooled(extractor, maps, boxes)).sigmoid()
            for extractor, head in _stages(heads.mask_roi_extractor, heads.mask_head)
        ]
        mean = torch.stack(masks).mean(dim=0)
        return *results, mean[torch.arange(labels.shape[0]), labels % mean.shape[1]]

    def _proposals(self, maps: tuple[Tensor, ...], size: Tensor) -> Tensor:
        head, by_level = self.model.rpn_head, []
        logits, deltas = head(maps)
        grids = head.prior_generator.grid_priors([one.shape[2:] for one in maps], device='cpu')
        levels = zip(rows_of(logits, 1), rows_of(deltas, 4), grids, strict=True)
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

    outputs, passed_on = ('probabilities', 'embeddings'), ('size',)

    def __init__(self, model: Any, description: ModelDescription) -> None:
        super().__init__(model, description)
        self.defaults = {}
        if not description.zooms_in:
            self.framing = CropFraming(description.preprocess, model.data_preprocessor)

    def forward(self, inputs: Tensor, size: Tensor, shrinking: Tensor) -> tuple[Tensor, ...]:
        head = self.model.mask_head
        probabilities, embeddings = head.maps(*head(self.model.extract_feat(inputs)))
        return probabilities[0], embeddings[0]


def graph_of(path: Path, description: ModelDescription) -> Graph:
    if cause := why_no_graph(model := built_model(path, description)):
        raise MMOrbitError(f'{path} predicts as it is, but {cause}.')
    if isinstance(getattr(model, 'mask_head', None), VotingMaskHead):
        return VotingGraph(model, description).eval()
    if hasattr(model, 'roi_head'):
        return RCNNGraph(model, description).eval()
    if isinstance(model.bbox_head, RotatedCentreHead):
        return RotatedGraph(model, description).eval()
    graph = DETRGraph if isinstance(model.bbox_head, DETRHead) else BoxGraph
    return graph(model, description).eval()


def _stages(extractors: Any, heads: Any) -> list[tuple[Any, Any]]:
    if isinstance(heads, nn.ModuleList):
        return list(zip(extractors, heads, strict=True))
    return [(extractors, heads)]


def _above(scores: Tensor, boxes: Tensor, score_thr: Tensor) -> Candidates:
    """A row has a score for each class, and one box or one for each class."""
    best, places = scores.flatten().topk(torch.sym_min(scores.numel(), MAX_CANDIDATES))
    places, classes = places[kept := best >= score_thr], scores.shape[1]
    rows, labels = places // classes, places % classes
    return best[kept], labels, boxes[rows, labels % boxes.shape[1]]


def _suppressed(found: Candidates, limits: Tensor | None, test_cfg: Any) -> Candidates:
    scores, labels, boxes = found
    if limits is not None:
        boxes = boxes.clamp(min=0).minimum(_corner(limits))
    # `batched_nms` branches on the number of boxes.
    span = torch.cat([boxes.flatten().abs(), torch.ones(1)]).max()
    kept = nms(boxes + 2 * span * labels[:, None], scores, test_cfg.nms.iou_threshold)
    kept = kept[: test_cfg.get('max_per_img')]
    return scores[kept], labels[kept], boxes[kept]


def _in_image(boxes: Tensor, size: Tensor, shrinking: Tensor) -> Tensor:
    return boxes.clamp(min=0).minimum(_corner(size)) * _corner(shrinking)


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
