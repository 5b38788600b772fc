"""Registered network parts."""

from mmorbit.models.anchors import AspectRatioAnchorGenerator
from mmorbit.models.centre_head import CentreHead
from mmorbit.models.close_up import CloseUpSegmentor
from mmorbit.models.dense_fpn import DenseFPN
from mmorbit.models.fine_vit import FineViT
from mmorbit.models.imagenet import ImageNetInit
from mmorbit.models.patch_resnet import PatchResNet
from mmorbit.models.refining_head import RefiningCentreHead, RefiningDetector
from mmorbit.models.rotated_head import RotatedCentreHead
from mmorbit.models.ssd_head import BackgroundSSDHead
from mmorbit.models.ssd_resnet import SSDResNet
from mmorbit.models.tapered_fpn import TaperedFPN
from mmorbit.models.timm_backbone import TimmBackbone
from mmorbit.models.voting_head import VotingMaskHead

__all__ = [
    'AspectRatioAnchorGenerator',
    'BackgroundSSDHead',
    'CentreHead',
    'CloseUpSegmentor',
    'DenseFPN',
    'FineViT',
    'ImageNetInit',
    'PatchResNet',
    'RefiningCentreHead',
    'RefiningDetector',
    'RotatedCentreHead',
    'SSDResNet',
    'TaperedFPN',
    'TimmBackbone',
    'VotingMaskHead',
]
