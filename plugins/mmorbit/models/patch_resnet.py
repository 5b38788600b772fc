"""A narrow ResNet that does no work finer than a stride of 4."""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from mmdet.models.backbones.resnet import BasicBlock
from mmdet.models.layers import ResLayer
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import pixel_unshuffle

PATCH = 4


@MODELS.register_module()
class PatchResNet(BaseModule):
    """Its stem takes each 4 x 4 patch as channels, so it loses no pixel and pools nothing.

    Args:
        widths, blocks: The channels and basic blocks of each stage. Strides are 4, 8, 16 and so on.

    Example:
        >>> maps = PatchResNet(widths=(8, 16), blocks=(1, 1))(torch.zeros(2, 1, 64, 32))
        >>> [tuple(level.shape[1:]) for level in maps]
        [(8, 16, 8), (16, 8, 4)]
    """

    def __init__(
        self,
        widths: Sequence[int],
        blocks: Sequence[int],
        in_channels: int = 1,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.stem = ConvModule(
            in_channels * PATCH**2, widths[0], 3, padding=1, norm_cfg={'type': 'BN'}
        )
        self.stages = nn.ModuleList(
            ResLayer(BasicBlock, widths[max(number - 1, 0)], width, count, 2 if number else 1)
            for number, (width, count) in enumerate(zip(widths, blocks, strict=True))
        )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        patches = pixel_unshuffle(images, PATCH).contiguous(memory_format=torch.channels_last)
        maps = [self.stem(patches)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return tuple(maps[1:])
