"""Instance masks with no proposals: every pixel names its class and points at its object."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from mmcv.cnn import ConvModule
from mmdet.models.dense_heads.base_mask_head import BaseMaskHead
from mmdet.registry import MODELS
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle

from mmorbit.models.voting_losses import Embeddings, object_losses, sides_of
from mmorbit.ops.votes import FAINTEST, STRIDE, TEST_CFG, Votes

FREE_DIMENSIONS = 2  # beside x and y, to part objects whose centres are close
VOTE_UNIT = 16.0  # in class-map pixels
CLASS_ROWS = 5  # a logit for the cell, which is interpolated, and a correction for each quarter
BACKGROUND_PRIOR = 4.0
CLASS_LOSS_WEIGHT = 5.0
SMALL_SIDE = 10.0  # the pixels of an object with this side count double in the class loss


class Detail(nn.Module):
    """Corrections to the class logits, from the image's own pixels and the features around them."""

    def __init__(self, in_channels: int, channels: int, classes: int, norm: dict[str, Any]) -> None:
        super().__init__()
        self.pixels = ConvModule(3, channels, 4, STRIDE, padding=1, norm_cfg=norm, act_cfg=None)
        self.context = nn.Conv2d(in_channels, channels, 1)
        self.mixing = ConvModule(channels, channels, 3, padding=1, norm_cfg=norm)
        self.corrections = nn.Conv2d(channels, classes, 1, bias=False)
        nn.init.normal_(self.corrections.weight, std=0.01)

    def forward(self, image: Tensor, features: Tensor) -> Tensor:
        merged = _added(self.context(features), self.pixels(image)).relu()
        return self.corrections(self.mixing(merged))


@MODELS.register_module()
class VotingMaskHead(BaseMaskHead):
    """For `SingleStageInstanceSegmentor`, over a pyramid whose finest map has a stride of 4.

    A pixel gives class probabilities, a vote for its object's centre, the radius in which that
    object's votes lie, and the IoU that it expects of the mask. A detection's score is the mean of
    probability times expected IoU. Masks are drawn at a stride of 2 whatever the object's size.

    Args:
        num_convs: Convolutions on the merged coarser maps, before the finest is added.
        detail_channels: Those of a skip from the image at a stride of 2, for parts a pixel or two
            wide. The image then follows the maps, as `CloseUpSegmentor` gives it.
        test_cfg: `mask_thr`, `score_thr` and `max_per_img`. With `seamless`, a pixel that is
            surely of an object but unsure of its class goes to the likeliest. With `zoom_in`,
            `inference.zooming` takes the place of the refinement pass.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        num_convs: int = 2,
        norm_cfg: dict[str, Any] | None = None,
        train_cfg: None = None,
        test_cfg: dict[str, Any] | None = None,
        detail_channels: int = 0,
    ) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.test_cfg = {**TEST_CFG, **(test_cfg or {})}
        norm = norm_cfg or {'type': 'BN'}
        convolution = partial(ConvModule, in_channels, in_channels, 3, padding=1, norm_cfg=norm)
        self.coarse = nn.Sequential(*(convolution() for _ in range(num_convs)))
        self.fine = convolution()
        self.conv_classes = nn.Conv2d(in_channels, CLASS_ROWS * (num_classes + 1), 1)
        self.conv_votes = nn.Conv2d(in_channels, 2 + FREE_DIMENSIONS + 2, 1)
        self.detail = None
        if detail_channels:
            self.detail = Detail(in_channels, detail_channels, num_classes + 1, norm)
        for layer in (self.conv_classes, self.conv_votes):
            nn.init.normal_(layer.weight, std=0.01)
        with torch.no_grad():
            self.conv_votes.get_parameter('bias').zero_()
            self.conv_classes.get_parameter('bias').zero_()[-CLASS_ROWS] = BACKGROUND_PRIOR

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Class logits at a stride of 2, with the background last, and raw votes at 4."""
        image, maps = maps[-1], maps[:-1] if self.detail else maps
        total = maps[-1]
        for level in maps[-2:0:-1]:
            total = _added(total, level)
        features = self.fine(_added(self.coarse(total), maps[0]))
        # `unflatten` would fix the size in an export.
        rows = self.conv_classes(features).reshape(len(total), -1, CLASS_ROWS, *features.shape[2:])
        logits = _added(rows[:, :, 0].float(), pixel_shuffle(rows[:, :, 1:].flatten(1, 2), 2))
        if self.detail:
            logits = logits + self.detail(image, features)
        return logits, self.conv_votes(features)

    def loss_by_feat(
        self, logits: Tensor, votes: Tensor, batch_gt_instances: list[InstanceData], **_: Any
    ) -> dict[str, Tensor]:
        logs, by_image, truths = logits.float().contiguous().log_softmax(dim=1), [], []
        for log, cast, truth in zip(logs, votes.float(), batch_gt_instances, strict=True):
            masks = truth.masks.pad(tuple(STRIDE * side for side in log.shape[1:]))
            masks = masks.to_tensor(torch.float32, log.device)
            masks = avg_pool2d(masks[:, None], STRIDE).flatten(1)
            probabilities = log[:-1].flatten(1).exp()
            classes = torch.zeros_like(probabilities).index_add(0, truth.labels, masks).clamp(max=1)
            covered = classes.sum(dim=0)
            emphasis = 1 + (SMALL_SIDE / sides_of(masks)[:, None] * masks).sum(dim=0)
            truths.append(torch.cat([emphasis * classes, (1 - covered).clamp(min=0)[None]]))
            (pixels,) = torch.where((covered > 0) | (probabilities.amax(dim=0) > FAINTEST))
            with torch.autocast(log.device.type, enabled=False):
                embeddings = _embeddings(cast, pixels)
                by_image.append(
                    object_losses(
                        probabilities[:, pixels], embeddings, masks[:, pixels], truth.labels
                    )
                )
        objects = max(sum(map(len, batch_gt_instances)), len(logs))
        losses = {
            name: torch.stack([one[name] for one in by_image]).sum() / objects
            for name in by_image[0]
        }
        entropy = -(torch.stack(truths) * logs.flatten(2)).sum(dim=1).mean()
        return {'loss_cls': CLASS_LOSS_WEIGHT * entropy, **losses}

    def predict_by_feat(
        self,
        logits: Tensor,
        votes: Tensor,
        batch_img_metas: list[dict[str, Any]],
        rescale: bool = False,
        **_: Any,
    ) -> list[InstanceData]:
        images = zip(self.counted(logits, votes), batch_img_metas, strict=True)
        return [instances_of(*image, rescale).to(logits.device) for image in images]

    def counted(self, logits: Tensor, votes: Tensor) -> list[Votes]:
        images = zip(
            *(maps.detach().cpu().numpy() for maps in self.maps(logits, votes)), strict=True
        )
        return [
            Votes(probabilities, embeddings, self.test_cfg) for probabilities, embeddings in images
        ]

    def maps(self, logits: Tensor, votes: Tensor) -> tuple[Tensor, Tensor]:
        """A batch of `Votes`' probabilities and embeddings."""
        steps, radii, trust = _decoded(votes.float())
        embeddings = torch.cat([steps, radii[:, None], trust[:, None].sigmoid()], dim=1)
        probabilities = logits.float().contiguous().softmax(dim=1)[:, :-1]
        return _seamless(probabilities) if self.test_cfg['seamless'] else probabilities, embeddings


def instances_of(votes: Votes, meta: dict[str, Any], rescale: bool) -> InstanceData:
    height, width = meta['ori_shape' if rescale else 'img_shape'][:2]
    found = votes.outlines((height, width), np.array(meta['scale_factor'] if rescale else (1, 1)))
    masks = [mask.within((0, 0, width, height)) for mask in found.masks]
    return InstanceData(
        scores=torch.tensor(found.scores, dtype=torch.float32),
        labels=torch.tensor(found.labels),
        bboxes=torch.tensor(found.boxes, dtype=torch.float32),
        masks=torch.from_numpy(np.array(masks, bool).reshape(-1, height, width)),
    )


def _seamless(probabilities: Tensor) -> Tensor:
    """Each is over a half if its class is the likeliest, and all together pass the background."""
    covered, classes = probabilities.sum(dim=1, keepdim=True), probabilities.shape[1]
    others = (probabilities.roll(step, dims=1) for step in range(1, classes))
    rival = reduce(torch.maximum, others, torch.full_like(probabilities, 1e-6))
    return covered.minimum(probabilities / (probabilities + rival))


def _added(coarser: Tensor, finer: Tensor) -> Tensor:
    return finer + interpolate(coarser, finer.shape[2:], mode='bilinear')


def _decoded(raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Steps, radii and trust logits, from raw votes along the second axis."""
    return VOTE_UNIT * raw[:, :-2], VOTE_UNIT * raw[:, -2].clamp(-4, 4).exp(), raw[:, -1]


def _embeddings(raw: Tensor, pixels: Tensor) -> Embeddings:
    """From one image's raw votes, for class-map `pixels` numbered row by row."""
    width = raw.shape[2]
    rows, columns = pixels // (2 * width), pixels % (2 * width)
    steps, radii, trust = _decoded(
        raw.flatten(1).T.index_select(0, rows // 2 * width + columns // 2)
    )
    places = torch.stack([columns, rows], dim=1).float()
    return Embeddings(steps + nn.functional.pad(places, (0, FREE_DIMENSIONS)), radii, trust, places)
