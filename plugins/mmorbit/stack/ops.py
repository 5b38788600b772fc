"""The stand-in for `mmcv._ext`: NMS and RoIAlign from torchvision, under mmcv's signatures."""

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


def _at_least_float32(tensor: Tensor) -> Tensor:
    """torchvision's CPU kernels lack bfloat16."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def _refuse(op: str) -> NoReturn:
    raise NotImplementedError(
        f'{op} needs compiled mmcv ops; replace mmcv-lite with mmcv 2.1.0 to use it.'
    )


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """mmcv checks for every op on import, so the others exist and fail only when called."""
    if name.startswith('__'):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(f"mmcv's {name}")
