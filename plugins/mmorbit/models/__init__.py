"""Registered network parts."""

from mmorbit.models.anchors import AspectRatioAnchorGenerator
from mmorbit.models.ssd_head import BackgroundSSDHead
from mmorbit.models.ssd_resnet import ImageNetInit, SSDResNet

__all__ = ['AspectRatioAnchorGenerator', 'BackgroundSSDHead', 'ImageNetInit', 'SSDResNet']
