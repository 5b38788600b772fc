"""A refinement pass: each candidate is scored and boxed again, from a crop that it fills."""

from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor
from torch.nn.functional import interpolate
from torchvision.ops import roi_align

from mmorbit.models.centre_head import cell_centres, last_layer
from mmorbit.models.rotated_codes import CODE_SIZE
from mmorbit.models.rotated_head import coded

CROP_SCALE, CROP_MARGIN = 1.3, 32  # of a box's longer side, and in pixels
# The first reach of the voters, in crops: across a candidate's side, along it, and from its centre.
ACROSS, ALONG, AROUND = 0.15, 0.3, 0.2
STEP = 0.1  # of a crop's side, for each unit that a vote moves


class CropRefiner(BaseModule):
    """A crop's cells vote for each side of the box, for its code and for its IoU with a target.

    Args:
        backbone: From one channel to two maps of `in_channels`; the second is half as fine.
        side: What each crop is resized to. The backbone's last stride divides it.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        in_channels: tuple[int, int],
        feat_channels: int = 96,
        side: int = 80,
    ) -> None:
        super().__init__()
        (fine, coarse), norm = in_channels, {'type': 'BN'}
        self.backbone, self.side = MODELS.build(backbone), side
        self.lateral = ConvModule(coarse, fine, 1, norm_cfg=norm, act_cfg=None)
        self.hidden = ConvModule(fine, feat_channels, 3, padding=1, norm_cfg=norm)
        self.conv_votes = last_layer(feat_channels, 4 + CODE_SIZE + 1)
        self.conv_weights = last_layer(feat_channels, 4 + 1 + 1)

    def forward(self, inputs: Tensor, images: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, and boxes with their codes. `images` says which input each upright box is in."""
        first, last = boxes.chunk(2, dim=1)
        span = CROP_SCALE * (last - first).amax(dim=1, keepdim=True).clamp(min=0) + CROP_MARGIN
        centre = (first + last) / 2
        crops = torch.cat([images[:, None], centre - span / 2, centre + span / 2], dim=1)
        fine, coarse = self.backbone(roi_align(inputs, crops, self.side, 1, 2, aligned=True))
        hidden = self.hidden(fine + interpolate(self.lateral(coarse), scale_factor=2))
        votes, weights = self.conv_votes(hidden).float(), self.conv_weights(hidden).float()

        places = (cell_centres(hidden) / hidden.shape[3] - 0.5).repeat(1, 2, 1, 1)
        sides = ((boxes - centre.repeat(1, 2)) / span)[..., None, None]
        off_side = ((places - sides) / ACROSS).square() + (places.flip(1) / ALONG).square()
        off_centre = (places[:, :2] / AROUND).square().sum(dim=1, keepdim=True)
        sides = _voted(places + 2 * STEP * votes[:, :4], weights[:, :4] - off_side / 2)
        raw = _voted(votes[:, 4:-1], weights[:, 4:5] - off_centre / 2)
        logits = _voted(votes[:, -1:], weights[:, 5:] - off_centre / 2)
        return logits[:, 0], coded(centre.repeat(1, 2) + span * sides, raw, STEP * span)


def _voted(votes: Tensor, weights: Tensor) -> Tensor:
    return (votes.flatten(2) * weights.flatten(2).softmax(dim=2)).sum(dim=2)
