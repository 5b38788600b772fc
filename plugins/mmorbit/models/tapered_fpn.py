"""A feature pyramid whose levels cost alike: the finer the map, the fewer its channels."""

from collections.abc import Sequence
from itertools import pairwise

from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import interpolate

NORM = {'type': 'BN'}


@MODELS.register_module()
class TaperedFPN(BaseModule):
    """Each level is the input's plus the narrowed level above, convolved. It keeps their shapes."""

    def __init__(self, in_channels: Sequence[int]) -> None:
        super().__init__()
        self.narrowing = nn.ModuleList(
            ConvModule(coarse, fine, 1, norm_cfg=NORM, act_cfg=None)
            for fine, coarse in pairwise(in_channels)
        )
        self.mixing = nn.ModuleList(
            ConvModule(width, width, 3, padding=1, norm_cfg=NORM) for width in in_channels[:-1]
        )

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        maps = list(inputs)
        for level in reversed(range(len(self.mixing))):
            above = interpolate(self.narrowing[level](maps[level + 1]), scale_factor=2.0)
            maps[level] = self.mixing[level](maps[level] + above)
        return tuple(maps)
