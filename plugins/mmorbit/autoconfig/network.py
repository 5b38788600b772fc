"""A recipe's network: what it starts from, and what stands in its way."""

import socket
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.registry import DefaultScope
from mmengine.runner import CheckpointLoader

from mmorbit.autoconfig.fine_tuning import hook_in
from mmorbit.compat.missing_ops import missing_ops
from mmorbit.engine.export import why_no_graph
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import check_components, components_of, without_initializers
from mmorbit.model_file.imagenet import locate_weights
from mmorbit.models.timm_backbone import TimmBackbone

DOWNLOAD_PATIENCE = 20  # seconds
TRIAL_SIDE = 256
IMAGENET = {'mean': [123.675, 116.28, 103.53], 'std': [58.395, 57.12, 57.375], 'bgr_to_rgb': True}
Say = Callable[[str], None]


def check_network(config: Config, say: Say) -> None:
    """Before any work: refuse what cannot run, and say which later commands will not."""
    for part in components_of(config.model):
        if part.get('type') == 'SSDHead':  # mmdet's fails when it predicts
            part['type'] = 'BackgroundSSDHead'
    network = without_initializers(config.model)
    model = _built(config.model)
    if missing := missing_ops(model, network):
        raise MMOrbitError(
            f"This model needs mmcv's compiled {', '.join(missing)}. Choose another, or install a "
            'compiled mmcv: docs/mmdet.md says how.'
        )
    try:
        check_components(network, Path('Its model file'))
    except MMOrbitError as error:
        say(f'This model can be trained and tested, but not predict or be exported. {error}')
    else:
        if cause := why_no_graph(model):
            say(f'This model can be trained and tested, and can predict, but {cause}.')


def use_timm_backbone(config: Config, name: str) -> None:
    """It gives maps at the strides of the recipe's own backbone."""
    model = config.model
    preprocessor = model.data_preprocessor
    with torch.no_grad():
        maps = _built(model.backbone)(torch.zeros(2, 3, TRIAL_SIDE, TRIAL_SIDE))
    strides = [round(TRIAL_SIDE / level.shape[-1]) for level in maps]
    backbone = TimmBackbone(name := name.removeprefix('timm/'), strides)
    start = model.backbone.get('init_cfg', True) and {'type': 'TimmWeights'}  # None stays None
    model.backbone = {'type': 'TimmBackbone', 'model_name': name, 'strides': strides}
    model.backbone.init_cfg = start
    if isinstance((model.get('neck') or {}).get('out_channels'), int):
        model.neck.in_channels = backbone.out_channels
    else:  # what follows is built for the old widths
        model.backbone.out_channels = [level.shape[1] for level in maps]
    if len(preprocessor.get('mean') or 'rgb') == 3:
        told = backbone.network.pretrained_cfg
        preprocessor.update({key: [255 * one for one in told[key]] for key in ('mean', 'std')})
        preprocessor.update(bgr_to_rgb=True)


def find_start(config: Config, say: Say) -> None:
    """Go on from the nearest on Hugging Face, or from none, if a stock start cannot be had."""
    if '://' in (config.get('load_from') or '') and not _downloads(config.load_from):
        say(f'Cannot download {config.load_from}, so only the backbone has a start.')
        config.load_from = None
    backbone = config.model.get('backbone') or {}
    address = (backbone.get('init_cfg') or {}).get('checkpoint', '')
    if '://' not in address or _downloads(address):
        return
    if nearest := _nearest(backbone):
        backbone.update(init_cfg={'type': 'ImageNet', 'source': nearest}, style='pytorch')
        config.model.data_preprocessor.update(IMAGENET)
    else:
        backbone['init_cfg'] = None
        unfrozen = {'frozen_stages': -1, 'norm_eval': False}
        backbone.update({key: unfrozen[key] for key in unfrozen if key in backbone})
        backbone.get('norm_cfg', {}).pop('requires_grad', None)
    say(f'Cannot download {address}, so the backbone starts from {nearest or "random weights"}.')


def unfreeze_random_stages(config: Config) -> None:
    """The SSD recipes freeze stages for their pre-trained weights, which a user may turn off."""
    backbone = config.model.get('backbone') or {}
    has_start = hook_in(config) or config.get('load_from') or backbone.get('init_cfg')
    if backbone.get('type') == 'SSDResNet' and not (has_start or backbone.get('pretrained')):
        backbone.pop('frozen_stages', None)


def _built(network: dict[str, Any]) -> Any:
    with DefaultScope.overwrite_default_scope('mmdet'):
        return MODELS.build(deepcopy(network))


def _downloads(address: str) -> bool:
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(DOWNLOAD_PATIENCE)
    try:
        CheckpointLoader.load_checkpoint(address, 'cpu')  # which keeps it in torch's cache
    except OSError:
        return False
    finally:
        socket.setdefaulttimeout(before)
    return True


def _nearest(backbone: dict[str, Any]) -> str | None:
    if backbone.get('type') == 'SSDVGG':
        name = 'timm/vgg16.tv_in1k'
    elif backbone.get('type') == 'ResNet' and backbone.get('base_channels', 64) == 64:
        name = f'timm/resnet{backbone["depth"]}.tv_in1k'
    else:
        return None
    with suppress(MMOrbitError):
        locate_weights(name)
        return name
    return None
