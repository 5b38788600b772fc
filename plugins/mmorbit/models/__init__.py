"""Registered network parts."""

from mmorbit.models.anchors import AspectRatioAnchorGenerator
from mmorbit.models.dense_fpn import DenseFPN
from mmorbit.models.imagenet import ImageNetInit
from mmorbit.models.ssd_head import BackgroundSSDHead
from mmorbit.models.ssd_resnet import SSDResNet

__all__ = [
    'AspectRatioAnchorGenerator',
    'BackgroundSSDHead',
    'DenseFPN',
    'ImageNetInit',
    'SSDResNet',
]
