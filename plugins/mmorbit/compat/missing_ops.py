"""Which of a model's ops the stand-in for mmcv's compiled ones lacks."""

from typing import Any

from mmcv import _ext, ops
from mmengine.device import get_device
from torch import nn

from mmorbit.model_file.allowed import components_of


def missing_ops(model: nn.Module, network: dict[str, Any]) -> list[str]:
    if not _ext.__file__.endswith('.py'):
        return []
    portable: tuple[type, ...] = (ops.RoIAlign,)
    if get_device() == 'cpu':  # mmcv has this one in plain torch, which it uses only there
        portable += (ops.MultiScaleDeformableAttention,)
    names = {
        type(module).__name__
        for module in model.modules()
        if any(kind.__module__.startswith('mmcv.ops.') for kind in type(module).__mro__)
        and not isinstance(module, portable)
    }
    return sorted(names | {str(part.get('type')) for part in components_of(network)} & {'soft_nms'})
