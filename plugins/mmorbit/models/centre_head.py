"""Boxes from one fine map, with no anchors: a target is a peak at its centre."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.models.losses import GIoULoss, QualityFocalLoss
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox_overlaps
from mmengine.config import ConfigDict
from mmengine.model import normal_init
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, cross_entropy, linear, max_pool2d

from mmorbit.model_file.portable import MAX_PEAKS
from mmorbit.models.centre_targets import Claims, claim_cells

FIRST_DISTANCE = 4.0  # in cells, from a cell to each side of its box
BACKGROUND_PRIOR = -4.6
BOX_LOSS_WEIGHT = 4.0
SMOOTHING = 0.1
MAX_MASS = 6.0  # a large target's cells weigh no more than this many in the score loss
TEST_CFG = {
    'score_thr': 0.02,
    'nms_pre': 3000,
    'min_bbox_size': 0,
    'nms': {'type': 'nms', 'iou_threshold': 0.55},
    'max_per_img': MAX_PEAKS,
}


@MODELS.register_module()
class CentreHead(BaseDenseHead):
    """For `SingleStageDetector`. A cell learns its closeness to a centre times its box's IoU.

    That times a class's probability is the score. Classes have a softmax of their own, since a
    focal loss is slow to tell similar ones apart.

    Args:
        stride: That of the pyramid's finest map, which is the only one it reads.
        feat_channels: Those of its one hidden convolution.
        test_cfg: mmdet's `score_thr`, `nms_pre`, `min_bbox_size`, `nms` and `max_per_img`.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        feat_channels: int = 48,
        stride: int = 4,
        train_cfg: None = None,
        test_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.num_classes, self.stride = num_classes, stride
        self.test_cfg = ConfigDict(TEST_CFG | (test_cfg or {}))
        self.loss_centre = QualityFocalLoss()
        self.loss_bbox = GIoULoss(loss_weight=BOX_LOSS_WEIGHT)
        self.hidden = ConvModule(in_channels, feat_channels, 3, padding=1, norm_cfg={'type': 'BN'})
        self.conv_centres = last_layer(feat_channels, 1, BACKGROUND_PRIOR)
        self.conv_logits = last_layer(feat_channels, num_classes)
        self.conv_sides = last_layer(feat_channels, 4)

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Each cell's centre logit, class logits, and (x1, y1, x2, y2) in the input's pixels."""
        # As one product: three convolutions with so few outputs would cost a third of the network.
        layers = (self.conv_centres, self.conv_logits, *self._box_layers())
        weight = torch.cat([layer.weight for layer in layers]).flatten(1)
        bias = torch.cat([layer.get_parameter('bias') for layer in layers])
        outputs = linear(self.hidden(maps[0]).permute(0, 2, 3, 1), weight, bias).float()
        counts = [1, self.num_classes, len(bias) - 1 - self.num_classes]
        centres, logits, raw = outputs.permute(0, 3, 1, 2).split(counts, dim=1)
        return centres, logits, self._boxes(raw)

    def loss_by_feat(
        self,
        centres: Tensor,
        logits: Tensor,
        boxes: Tensor,
        batch_gt_instances: list[InstanceData],
        batch_img_metas: list[dict[str, Any]],
        batch_gt_instances_ignore: list[InstanceData | None] | None = None,
    ) -> dict[str, Tensor]:
        truth = torch.cat([self._truth(one) for one in batch_gt_instances])
        labels = torch.cat([one.labels for one in batch_gt_instances])
        images = torch.repeat_interleave(labels.new_tensor(list(map(len, batch_gt_instances))))
        cells, targets, closeness = self._claims(truth, images, logits.shape[2:])
        masses = truth.new_zeros(len(truth)).index_add(0, targets, closeness)[targets]
        weights = self._outside(batch_gt_instances_ignore or [], logits).flatten()
        weights[cells] = (MAX_MASS / masses).clamp(max=1)

        count, shares = max(len(truth), len(batch_gt_instances) / 4), closeness / masses
        ious, box_losses = self.fit(_rows(boxes)[cells], truth[targets], shares, count)
        wanted = torch.zeros_like(centres := _rows(centres))
        wanted[cells, 0] = closeness * ious.clamp(0, 1)
        surprise = cross_entropy(
            _rows(logits)[cells], labels[targets], reduction='none', label_smoothing=SMOOTHING
        )
        return {
            'loss_centre': self.loss_centre(centres, wanted, weights, count),
            'loss_cls': (shares * surprise).sum() / count,
            **box_losses,
        }

    def predict_by_feat(
        self,
        centres: Tensor,
        logits: Tensor,
        boxes: Tensor,
        batch_img_metas: list[dict[str, Any]],
        rescale: bool = False,
        **_: Any,
    ) -> list[InstanceData]:
        images = zip(centres, logits, boxes, batch_img_metas, strict=True)
        return [self._found(maps, meta, rescale) for *maps, meta in images]

    def peaks(self, score_thr: float | Tensor, *maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One image's scores, labels and boxes. Each box is the weighted mean of 3 x 3 cells'."""
        centres, logits, boxes = maps
        central = centres[None].sigmoid()
        at_peak = (central == max_pool2d(central, 3, 1, 1)) & (central > score_thr)
        (cells,), trust = torch.where(at_peak.flatten()), central * central + 1e-8
        voted = avg_pool2d(trust * boxes, 3, 1, 1) / avg_pool2d(trust, 3, 1, 1)
        scores = central.flatten()[cells, None] * logits.flatten(1)[:, cells].t().softmax(dim=1)
        peaks, labels = torch.where(scores > score_thr)
        return scores[peaks, labels], labels, voted[0].flatten(1)[:, cells[peaks]].t()

    def _found(self, maps: list[Tensor], meta: dict[str, Any], rescale: bool) -> InstanceData:
        scores, labels, voted = self.peaks(self.test_cfg.score_thr, *maps)
        limits = voted.new_tensor(meta['img_shape'][1::-1]).repeat(2)
        found = InstanceData(
            scores=scores, labels=labels, bboxes=voted.clamp(min=0).minimum(limits)
        )
        found = found[scores.argsort(descending=True)[: self.test_cfg.nms_pre]]
        return self._bbox_post_process(found, self.test_cfg, rescale, img_meta=meta)

    def _box_layers(self) -> list[nn.Conv2d]:
        return [self.conv_sides]

    def _boxes(self, raw: Tensor) -> Tensor:
        # A cell just outside a tiny target lies a negative distance from its side.
        sides, places = (FIRST_DISTANCE + 1) * raw.clamp(max=5).exp() - 1, cell_centres(raw)
        return self.stride * torch.cat([places - sides[:, :2], places + sides[:, 2:]], dim=1)

    def _truth(self, instances: InstanceData) -> Tensor:
        return instances.bboxes

    def _claims(self, truth: Tensor, images: Tensor, shape: torch.Size) -> Claims:
        return claim_cells(truth / self.stride, images, shape[0], shape[1])

    def fit(
        self, drawn: Tensor, truth: Tensor, shares: Tensor, count: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Each claimed cell's IoU, and the losses of the boxes."""
        loss = self.loss_bbox(drawn, truth, shares.expand(4, -1).T, count)
        return bbox_overlaps(drawn.detach(), truth, is_aligned=True), {'loss_bbox': loss}

    def _outside(self, crowds: list[InstanceData | None], logits: Tensor) -> Tensor:
        """0 for the cells within a box that is labelled as a crowd, and 1 for the rest."""
        weights, places = torch.ones_like(logits[:, 0]), self.stride * cell_centres(logits)
        for weight, crowd in zip(weights, crowds, strict=False):
            if crowd:
                first, last = crowd.bboxes[..., None, None].chunk(2, dim=1)
                weight[((first < places) & (places < last)).all(dim=1).any(dim=0)] = 0
        return weights


def last_layer(in_channels: int, out_channels: int, bias: float = 0) -> nn.Conv2d:
    layer = nn.Conv2d(in_channels, out_channels, 1)
    normal_init(layer, std=0.01, bias=bias)
    return layer


def cell_centres(maps: Tensor) -> Tensor:
    """The cells' centres as x and y, in cells, of shape (1, 2, height, width)."""
    down, across = (torch.arange(side, device=maps.device) + 0.5 for side in maps.shape[2:])
    return torch.stack(torch.meshgrid(down, across, indexing='ij')[::-1])[None]


def _rows(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(0, 2)
