"""The first layers of a head that reads a pyramid as one map."""

from collections.abc import Sequence
from typing import Any

from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn.functional import interpolate


class MergesPyramid:
    """Mix-in: sums the coarser maps, convolves the sum, adds the finest map and convolves again."""

    def add_merging(self, channels: int, num_convs: int, norm_cfg: dict[str, Any] | None) -> None:
        def convolution() -> ConvModule:
            return ConvModule(channels, channels, 3, padding=1, norm_cfg=norm_cfg or {'type': 'BN'})

        self.coarse = nn.Sequential(*(convolution() for _ in range(num_convs)))
        self.fine = convolution()

    def merged(self, maps: Sequence[Tensor]) -> Tensor:
        total = maps[-1]
        for level in maps[-2:0:-1]:
            total = added(total, level)
        return self.fine(added(self.coarse(total), maps[0]))


def added(coarser: Tensor, finer: Tensor) -> Tensor:
    return finer + interpolate(coarser, finer.shape[2:], mode='bilinear')
