"""The stand-in for `mmcv._ext`: torchvision's NMS, RoIAlign and focal loss, in mmcv's forms."""

from collections.abc import Callable
from typing import NoReturn

import torch
import torchvision
from torch import Tensor

AVERAGE_POOLING = 1


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    boxes = _at_least_float32(boxes)
    boxes = boxes + boxes.new_tensor([0, 0, offset, offset])
    return torchvision.ops.nms(boxes, scores.to(boxes.dtype), iou_threshold)


def roi_align_forward(
    features: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    *,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    if pool_mode != AVERAGE_POOLING:
        _refuse("RoIAlign with pool_mode='max'")
    features = _at_least_float32(features)
    size = (aligned_height, aligned_width)
    output.copy_(
        torchvision.ops.roi_align(
            features, rois.to(features.dtype), size, spatial_scale, sampling_ratio, aligned
        )
    )


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_input: Tensor,
    *,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    grad_output = _at_least_float32(grad_output)
    grad_input.copy_(
        torch.ops.torchvision._roi_align_backward(
            grad_output,
            rois.to(grad_output.dtype),
            spatial_scale,
            aligned_height,
            aligned_width,
            *grad_input.shape,
            sampling_ratio,
            aligned,
        )
    )


def sigmoid_focal_loss_forward(
    logits: Tensor, labels: Tensor, weights: Tensor, output: Tensor, *, gamma: float, alpha: float
) -> None:
    """mmdet calls it only on a GPU."""
    output.copy_(_focal_loss(logits, labels, weights, gamma, alpha))


def sigmoid_focal_loss_backward(
    logits: Tensor, labels: Tensor, weights: Tensor, output: Tensor, *, gamma: float, alpha: float
) -> None:
    with torch.enable_grad():
        loss = _focal_loss(leaf := logits.detach().requires_grad_(), labels, weights, gamma, alpha)
        output.copy_(torch.autograd.grad(loss.sum(), leaf)[0])


def _focal_loss(
    logits: Tensor, labels: Tensor, weights: Tensor, gamma: float, alpha: float
) -> Tensor:
    logits = _at_least_float32(logits)
    truth = labels[:, None] == torch.arange(logits.shape[1], device=labels.device)
    loss = torchvision.ops.sigmoid_focal_loss(logits, truth.to(logits.dtype), alpha, gamma)
    return loss * weights[labels, None] if weights.numel() else loss


def _at_least_float32(tensor: Tensor) -> Tensor:
    """torchvision's CPU kernels lack bfloat16."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def _refuse(op: str) -> NoReturn:
    raise NotImplementedError(f'{op} needs compiled mmcv ops; docs/mmdet.md says how to get them.')


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """mmcv checks for every op on import, so the others exist and fail only when called."""
    if name.startswith('__'):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(f"mmcv's {name}")
