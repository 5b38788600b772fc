"""The maps of mmdet's dense heads as scores and boxes, with no branch on their values."""

from typing import Any

import torch
from mmdet.models.dense_heads import GFLHead, SSDHead, YOLOV3Head, YOLOXHead
from torch import Tensor


def decoded(head: Any, outputs: tuple[list[Tensor], ...]) -> tuple[Tensor, Tensor]:
    """A row for each prior of one image: its score for each class, and its box."""
    shapes, generator = [tuple(level.shape[2:]) for level in outputs[0]], head.prior_generator
    if isinstance(head, SSDHead):  # its anchors are for one input size
        shapes = [tuple(map(int, shape)) for shape in shapes]
    with_strides = {'with_stride': True} if isinstance(head, YOLOXHead) else {}
    levels = generator.grid_priors(shapes, device='cpu', **with_strides)
    priors = torch.cat(levels)
    if isinstance(head, GFLHead | YOLOV3Head):
        pairs = zip(levels, generator.strides, strict=True)
        strides = torch.cat([torch.full_like(level[:, 0], step[0]) for level, step in pairs])

    if isinstance(head, YOLOV3Head):
        rows = torch.cat(rows_of(outputs[0], head.num_attrib))
        deltas = torch.cat([rows[:, :2].sigmoid(), rows[:, 2:4]], dim=1)
        scores = rows[:, 4:5].sigmoid() * rows[:, 5:].sigmoid()
        return scores, head.bbox_coder.decode(priors, deltas, strides[:, None])

    logits = torch.cat(rows_of(outputs[0], head.cls_out_channels))
    scores = logits.softmax(dim=1)[:, :-1] if isinstance(head, SSDHead) else logits.sigmoid()
    if len(outputs) > 2:  # centreness, or objectness
        scores = scores * torch.cat(rows_of(outputs[2], 1)).sigmoid()
    if isinstance(head, GFLHead):
        distances = head.integral(torch.cat(rows_of(outputs[1], 4 * (head.reg_max + 1))))
        centres = head.anchor_center(priors)
        return scores, head.bbox_coder.decode(centres, distances * strides[:, None])
    deltas = torch.cat(rows_of(outputs[1], 4))
    if isinstance(head, YOLOXHead):
        return scores, head._bbox_decode(priors, deltas[None])[0]
    return scores, head.bbox_coder.decode(priors, deltas)


def rows_of(levels: list[Tensor], width: int) -> list[Tensor]:
    return [level[0].permute(1, 2, 0).reshape(-1, width) for level in levels]
