"""A config's anchors as a layout, and a fitted layout as a config."""

from typing import Any

import numpy as np
import torch
from mmdet.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.registry import init_default_scope

from mmorbit.datasets import FixedLengthSampler
from mmorbit.errors import MMOrbitError
from mmorbit.ops.anchors import PAPER_RATIOS, PAPER_SCALE_RANGE, AnchorLayout

EXTRA_MAP_CHANNELS = 256
SAMPLES_TO_FIT = 300


def generator_of(config: Config) -> dict[str, Any]:
    return config.model.get('bbox_head', {}).get('anchor_generator', {})


def can_fit(config: Config) -> bool:
    parts = (config.model.get('backbone', {}), config.model.get('neck') or {}, generator_of(config))
    return [part.get('type') for part in parts] == [
        'SSDResNet',
        'SSDNeck',
        'AspectRatioAnchorGenerator',
    ]


def layout_of(config: Config) -> AnchorLayout:
    if not can_fit(config):
        raise MMOrbitError('Anchors are fitted for SSDResNet recipes. Leave out --fit-anchors.')
    generator = generator_of(config)
    size = generator.get('input_size', 600)
    init_default_scope('mmdet')
    backbone, neck = (MODELS.build(config.model[part]) for part in ('backbone', 'neck'))
    maps = neck(backbone(torch.empty(0, 3, size, size)))  # an empty batch has shapes, and no cost
    return AnchorLayout(
        size,
        tuple(level.shape[-1] for level in maps),
        generator.get('ratios', PAPER_RATIOS),
        generator.get('scales'),
        generator.get('scale_range', PAPER_SCALE_RANGE),
    )


def apply_layout(config: Config, layout: AnchorLayout) -> None:
    """Give the network the layout's maps: the backbone's from stride 8 or 16, then halvings."""
    model, fine = config.model, layout.input_size / layout.maps[0] < 12
    model.backbone.out_indices = (1, 2) if fine else (2,)
    given = (8 * model.backbone.get('base_channels', 64),) * len(model.backbone.out_indices)
    extra = len(layout.maps) - len(given)
    channels = given + (EXTRA_MAP_CHANNELS,) * extra
    model.neck.update(
        in_channels=given,
        out_channels=channels,
        level_strides=(2,) * extra,
        level_paddings=(1,) * extra,
    )
    model.bbox_head.in_channels = channels
    model.bbox_head.anchor_generator = {
        'type': 'AspectRatioAnchorGenerator',
        'input_size': layout.input_size,
        'num_levels': len(layout.maps),
        'ratios': layout.ratios,
        'scales': layout.scales,
    }


def sampled_boxes(config: Config) -> np.ndarray:
    """Boxes as the config's own training pipeline gives them: centre, width and height."""
    init_default_scope('mmdet')
    dataset = DATASETS.build(config.train_dataloader.dataset)
    truths = (
        dataset[draw]['data_samples'].gt_instances
        for draw in FixedLengthSampler(dataset, SAMPLES_TO_FIT)
    )
    return torch.cat([truth.bboxes.cxcywh for truth in truths]).numpy()
