"""A vision transformer for meaning, beside a few convolutions for edges."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm

from mmorbit.models.timm_backbone import timm_features

COARSE = 8  # the stride of the second map
STEM, HIDDEN = 32, 192  # channels


@MODELS.register_module()
class FineViT(BaseModule):
    """Maps at strides of 4 and 8, for `VotingMaskHead` with no neck.

    The transformer is frozen, and so keeps what it knows of photographs.

    Args:
        model_name: One of timm's DINOv2 networks without registers. `init_cfg=dict(
            type='TimmWeights')` starts it from its pre-trained weights.
        stride: The pixels across a token, a multiple of 8 that divides the image's sides. The
            transformer sees a shrunken image, which costs little accuracy and saves most time.
        out_blocks: The blocks that are read.

    Example:
        >>> maps = FineViT().eval()(torch.zeros(1, 3, 48, 96))
        >>> [tuple(level.shape[1:]) for level in maps]
        [(48, 12, 24), (48, 6, 12)]
    """

    def __init__(
        self,
        model_name: str = 'vit_small_patch14_dinov2',
        stride: int = 24,
        out_blocks: Sequence[int] = (7, 9, 11),
        out_channels: int = 48,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.model_name, self.stride, self.out_blocks = model_name, stride, out_blocks
        self.network, _ = timm_features(model_name, pretrained=False)
        self.network.requires_grad_(False)
        convolution, cells = partial(ConvModule, norm_cfg={'type': 'BN'}), stride // COARSE
        self.stem = nn.Sequential(
            convolution(3, STEM, 4, stride=4), convolution(STEM, out_channels, 3, padding=1)
        )
        self.down = convolution(out_channels, out_channels, 3, stride=2, padding=1)
        self.up = nn.Sequential(
            nn.Dropout2d(0.1),
            convolution(len(out_blocks) * self.network.model.embed_dim, HIDDEN, 1),
            convolution(HIDDEN, HIDDEN, 3, padding=1),
            nn.Conv2d(HIDDEN, out_channels * cells**2, 1),
            nn.PixelShuffle(cells),
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        grid = [side // self.stride for side in images.shape[2:]]
        tokens, read = self._tokens(images, grid), []
        for number, block in enumerate(self.network.model.blocks):
            tokens = block(tokens)
            if number in self.out_blocks:
                read.append(layer_norm(tokens[:, 1:], tokens.shape[2:]))
        meaning, fine = torch.cat(read, dim=2).mT.reshape(len(images), -1, *grid), self.stem(images)
        return fine, self.down(fine) + self.up(meaning)

    def _tokens(self, images: Tensor, grid: list[int]) -> Tensor:
        """The class token comes first. timm's own resampling of positions has no exact export."""
        vit = self.network.model
        patches, places = vit.patch_embed, vit.pos_embed[:, 1:]
        size = [count * side for count, side in zip(grid, patches.patch_size, strict=True)]
        down, across = map(_bicubic, patches.grid_size, grid, strict=True)
        rows = down.to(places) @ places.reshape(down.shape[1], -1)
        places = across.to(rows) @ rows.reshape(-1, across.shape[1], vit.embed_dim)
        tokens = patches.proj(interpolate(images, size, mode='bilinear')) + places.permute(2, 0, 1)
        first = (vit.cls_token + vit.pos_embed[:, :1]).expand(len(images), -1, -1)
        return torch.cat([first, tokens.flatten(2).mT], dim=1)


def _bicubic(before: int, after: int) -> Tensor:
    """Resampling along one axis, as a matrix: onnxruntime's own is slow over many channels."""
    return interpolate(torch.eye(before)[None, None], (after, before), mode='bicubic')[0, 0]
