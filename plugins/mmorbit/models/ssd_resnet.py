"""The residual backbone that replaces SSD's VGG."""

from typing import Any

from mmdet.models.backbones.resnet import Bottleneck, ResNet
from mmdet.registry import MODELS
from torch import Tensor, nn


class NarrowBottleneck(Bottleneck):
    expansion = 2


@MODELS.register_module()
class SSDResNet(ResNet):
    """ResNet-50's stem and first three stages, the third 512 channels wide and not 1024.

    Other arguments are those of mmdet's `ResNet`. For ImageNet weights pass
    `init_cfg=dict(type='ImageNet', source=...)`.

    Example:
        >>> import torch
        >>> maps = SSDResNet(out_indices=(0, 1, 2))(torch.zeros(1, 3, 600, 600))
        >>> [tuple(level.shape[1:]) for level in maps]
        [(256, 150, 150), (512, 75, 75), (512, 38, 38)]
    """

    def __init__(
        self, out_indices: tuple[int, ...] = (2,), norm_eval: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(
            depth=50,
            num_stages=3,
            strides=(1, 2, 2),
            dilations=(1, 1, 1),
            out_indices=out_indices,
            norm_eval=norm_eval,
            **kwargs,
        )
        self.feat_dim //= 2

    def make_res_layer(self, **kwargs: Any) -> nn.Module:
        if len(self.res_layers) == 2:
            kwargs['block'] = NarrowBottleneck
        return super().make_res_layer(**kwargs)


def narrow_third_stage(resnet50: dict[str, Tensor], width: int) -> dict[str, Tensor]:
    """Keep the `width` outer channels of stage 3 that its norm layers scale up most."""
    writers = ['layer3.0.downsample.1', *(f'layer3.{unit}.bn3' for unit in range(6))]
    strength = sum(resnet50[f'{norm}.weight'].square() for norm in writers)
    kept = strength.topk(width).indices.sort().values  # type: ignore[union-attr]

    def narrow(name: str, tensor: Tensor) -> Tensor:
        if not name.startswith('layer3.') or tensor.ndim == 0:
            return tensor
        _, unit, layer, *_ = name.split('.')
        if layer in ('conv3', 'bn3', 'downsample'):
            return tensor[kept]
        return tensor[:, kept] if layer == 'conv1' and unit != '0' else tensor

    return {name: narrow(name, tensor) for name, tensor in resnet50.items()}
