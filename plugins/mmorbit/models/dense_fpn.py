"""RSD's neck: a feature pyramid with a dense block on each level."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import build_norm_layer
from mmdet.models.necks import FPN
from mmdet.registry import MODELS
from mmengine.model import BaseModule, ModuleList
from torch import Tensor, nn

LAYERS = 4
START = {'type': 'Uniform', 'layer': 'Conv2d', 'a': -0.05, 'b': 0.05}


class DenseBlock(BaseModule):
    """A bare 1x1 convolution halves the channels; four BN-ReLU-3x3 layers each add an eighth."""

    def __init__(self, channels: int, norm_cfg: dict[str, Any]) -> None:
        super().__init__(START)
        self.reduce = nn.Conv2d(channels, channels // 2, 1)
        growth = channels // (2 * LAYERS)
        self.layers = nn.ModuleList(
            nn.Sequential(
                build_norm_layer(norm_cfg, width)[1],
                nn.ReLU(inplace=True),
                nn.Conv2d(width, growth, 3, padding=1),
            )
            for width in range(channels // 2, channels, growth)
        )

    def forward(self, level: Tensor) -> Tensor:
        features = self.reduce(level)
        for layer in self.layers:
            features = torch.cat([features, layer(features)], dim=1)
        return features


@MODELS.register_module()
class DenseFPN(FPN):
    """mmdet's `FPN`, with its arguments and weight names, and a dense block after each output.

    Args:
        dense_levels: The outputs that get a block, counted from the finest; by default all.
        dense_norm_cfg: The blocks' norm layer; by default batch norm.

    Example:
        >>> neck = DenseFPN(in_channels=[4, 8], out_channels=16, num_outs=3)
        >>> maps = neck([torch.zeros(2, 4, 32, 32), torch.zeros(2, 8, 16, 16)])
        >>> [tuple(level.shape[1:]) for level in maps]
        [(16, 32, 32), (16, 16, 16), (16, 8, 8)]
    """

    def __init__(
        self,
        *args: Any,
        dense_levels: Sequence[int] | None = None,
        dense_norm_cfg: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        outputs = range(self.num_outs)
        dense = set(outputs if dense_levels is None else dense_levels)
        if self.out_channels % (2 * LAYERS) or not dense <= set(outputs):
            raise ValueError(
                f'Need out_channels divisible by 8 and dense_levels under {self.num_outs}; got '
                f'{self.out_channels} and {dense_levels}.'
            )
        norm = dense_norm_cfg or {'type': 'BN'}
        self.dense_blocks = ModuleList(
            DenseBlock(self.out_channels, norm) if n in dense else nn.Identity() for n in outputs
        )

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        pairs = zip(self.dense_blocks, super().forward(inputs), strict=True)
        return tuple(block(level) for block, level in pairs)
