"""A narrow ResNet that does no work finer than a stride of 4."""

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from mmdet.models.backbones.resnet import BasicBlock
from mmdet.models.layers import ResLayer
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

PATCH = 4


@MODELS.register_module()
class PatchResNet(BaseModule):
    """Its stem takes each 4 x 4 patch as channels, so it loses no pixel and pools nothing.

    Args:
        widths, blocks: The channels and basic blocks of each stage. Strides are 4, 8, 16 and so on.
        in_channels: How many of the input's channels it reads.

    Example:
        >>> import torch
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
        self.in_channels = in_channels
        self.stem = ConvModule(
            in_channels * PATCH**2, widths[0], 3, padding=1, norm_cfg={'type': 'BN'}
        )
        self.stages = nn.ModuleList(
            ResLayer(BasicBlock, widths[max(number - 1, 0)], width, count, 2 if number else 1)
            for number, (width, count) in enumerate(zip(widths, blocks, strict=True))
        )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        maps = [self.stem(_patches(images[:, : self.in_channels]))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return tuple(maps[1:])


def _patches(images: Tensor) -> Tensor:
    """`pixel_unshuffle`, channels-last, in moves of one axis, which onnxruntime is quick at."""
    count, channels, height, width = images.shape
    rows, columns = height // PATCH, width // PATCH
    patches = images.reshape(-1, PATCH, columns, PATCH).transpose(1, 2)
    patches = patches.reshape(count, channels, -1, PATCH**2).transpose(1, 2)
    return patches.reshape(count, rows, columns, channels * PATCH**2).permute(0, 3, 1, 2)
