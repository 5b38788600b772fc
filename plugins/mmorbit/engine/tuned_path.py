"""The settings that make a model fast."""

from typing import Any

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.utils import apply_to

from mmorbit.engine.allocator import keep_memory_mapped
from mmorbit.engine.precision import native_precision


@HOOKS.register_module()
class TunedPathHook(Hook):
    """Channels-last weights, a heap that stays mapped, and mixed-precision validation and tests.

    Heads hand on float32, so that losses, boxes and scores are computed at full precision.
    `NativeAmpOptimWrapper` is the counterpart for training.
    """

    priority = 'HIGHEST'

    def before_run(self, runner: Runner) -> None:
        keep_memory_mapped()
        runner.model.to(memory_format=torch.channels_last)
        for module in runner.model.modules():
            if isinstance(module, BaseDenseHead):
                module.register_forward_hook(_outputs_as_float32)

    def before_val(self, runner: Runner) -> None:
        runner.val_loop.fp16 = native_precision() != torch.float32

    def before_test(self, runner: Runner) -> None:
        runner.test_loop.fp16 = native_precision() != torch.float32


def _outputs_as_float32(head: torch.nn.Module, inputs: Any, outputs: Any) -> Any:
    return apply_to(
        outputs, lambda item: torch.is_tensor(item) and item.is_floating_point(), torch.Tensor.float
    )
