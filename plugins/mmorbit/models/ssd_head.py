"""An SSD head that also learns from images with no target."""

from typing import Any

from mmdet.models.dense_heads import SSDHead
from mmdet.registry import MODELS
from torch import Tensor
from torch.nn.functional import cross_entropy


@MODELS.register_module()
class BackgroundSSDHead(SSDHead):
    """`SSDHead`, which mines negatives for each positive, with a quota for empty images.

    Args:
        empty_image_negatives: How many of an empty image's hardest boxes enter the loss.
    """

    def __init__(self, empty_image_negatives: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.empty_image_negatives = empty_image_negatives
        self.loss_cls = None  # prediction in mmdet 3.3.0 reads it, but SSDHead never sets it

    def loss_by_feat_single(
        self,
        cls_score: Tensor,
        bbox_pred: Tensor,
        anchor: Tensor,
        labels: Tensor,
        label_weights: Tensor,
        bbox_targets: Tensor,
        bbox_weights: Tensor,
        avg_factor: int,
    ) -> tuple[Tensor, Tensor]:
        loss_cls, loss_bbox = super().loss_by_feat_single(
            cls_score,
            bbox_pred,
            anchor,
            labels,
            label_weights,
            bbox_targets,
            bbox_weights,
            avg_factor,
        )
        if (labels == self.num_classes).all():
            losses = cross_entropy(cls_score, labels, reduction='none') * label_weights
            hardest = losses.topk(min(self.empty_image_negatives, len(losses))).values
            loss_cls = loss_cls + hardest.sum() / avg_factor
        return loss_cls, loss_bbox
