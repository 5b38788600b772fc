"""The settings that make a model fast."""

from typing import Any

import torch
from mmdet.models.dense_heads import DETRHead
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.models.roi_heads import BaseRoIExtractor, BBoxHead, FCNMaskHead
from mmdet.registry import HOOKS
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.utils import apply_to

from mmorbit.engine.allocator import keep_memory_mapped
from mmorbit.engine.avx2_convolution import speed_up_gradients
from mmorbit.engine.precision import native_precision

VECTOR_WIDTH = 16  # float32 values, with AVX-512


@HOOKS.register_module()
class TunedPathHook(Hook):
    """Channels-last weights, a heap that stays mapped, and mixed-precision validation and tests.

    Heads hand on float32, so that losses, boxes and scores are computed at full precision.
    `NativeAmpOptimWrapper` is the counterpart for training.
    """

    priority = 'HIGHEST'

    def before_run(self, runner: Runner) -> None:
        keep_memory_mapped()
        tune(runner.model)
        speed_up_gradients(runner.model)

    def before_val(self, runner: Runner) -> None:
        _mix_precision(runner.val_loop)

    def before_test(self, runner: Runner) -> None:
        _mix_precision(runner.test_loop)


def _mix_precision(loop: Any) -> None:
    """mmengine's loops take the device's default type, which on a GPU is float16."""
    loop.fp16 = (precision := native_precision()) != torch.float32
    if loop.fp16:
        torch.set_autocast_dtype(get_device(), precision)


def tune(model: torch.nn.Module) -> None:
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for module in model.modules():
        if isinstance(module, BaseDenseHead | DETRHead | BBoxHead | FCNMaskHead):
            module.register_forward_hook(lambda head, inputs, outputs: _as_float32(outputs))
        elif isinstance(module, BaseRoIExtractor):  # it rounds the boxes to the maps' type
            module.register_forward_pre_hook(lambda extractor, inputs: _as_float32(inputs))
        elif _needs_channels_first(module):
            module.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
            module.register_forward_pre_hook(
                lambda op, inputs: apply_to(inputs, torch.is_tensor, torch.Tensor.contiguous)
            )


def _needs_channels_first(module: torch.nn.Module) -> bool:
    """mmcv's compiled ops ignore strides, and so would read channels-last maps scrambled.

    oneDNN corrupts memory in the gradient of a narrow, strided, channels-last 1x1 convolution.
    """
    if isinstance(module, torch.nn.Conv2d):
        skips_pixels = module.kernel_size == (1, 1) and module.stride != (1, 1)
        return skips_pixels and module.in_channels < VECTOR_WIDTH
    return any(kind.__module__.startswith('mmcv.ops.') for kind in type(module).__mro__)


def _as_float32(values: Any) -> Any:
    return apply_to(
        values, lambda item: torch.is_tensor(item) and item.is_floating_point(), torch.Tensor.float
    )
