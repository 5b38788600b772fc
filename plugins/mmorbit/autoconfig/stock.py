"""mmdet's own recipes, which are for COCO on eight GPUs, fitted to a small set on one machine."""

import math
from collections.abc import Callable
from typing import Any

from mmengine.config import Config
from mmengine.device import get_device

from mmorbit.autoconfig.options import Options
from mmorbit.autoconfig.schedule import drop_empty_phases, shorten_warm_up
from mmorbit.engine.access import preprocess_of
from mmorbit.model_file.allowed import components_of
from mmorbit.model_file.preprocess import Preprocess

SIZES = ('scale', 'scales', 'img_scale', 'size', 'crop_size', 'border', 'random_size_range')
RESIZES = ('scale', 'scales')
MAX_CPU_BATCH, USUAL_BATCH = 8, 16
LEARNING_RATE = 'optim_wrapper.optimizer.lr'


def is_stock(config: Config) -> bool:
    """Whether it has mmengine's loop, and resizes its test images to a size."""
    stock_loop = config.train_cfg.get('type') != 'BudgetedTrainLoop'
    return stock_loop and bool(preprocess_of(config).size)


def resize_recipe(config: Config, size: int) -> Preprocess:
    """Bring all its sizes in pixels in line with a square input. Returns the test's framing."""
    own, square = preprocess_of(config), (size, size)
    factor = size / min(own.size or square)
    augmenting = [config.train_dataloader, config.get('custom_hooks')]
    for part in components_of([*augmenting, config.model.get('data_preprocessor')]):
        for key in part.keys() & SIZES if 'type' in part else ():
            part[key] = _scaled(part[key], factor, square=key in RESIZES)
    padding = square if own.pads else None
    return Preprocess(
        size=square, keep_ratio=own.keep_ratio, pad_size=padding, pad_value=own.pad_value
    )


def fit_load(config: Config, options: Options, images: int, say: Callable[[str], None]) -> None:
    """The batch, its learning rate, the warm-up and the workers."""
    loader, optimizer = config.train_dataloader, config.optim_wrapper.optimizer
    if 'train_dataloader.batch_size' not in options:
        most = MAX_CPU_BATCH if get_device() == 'cpu' else images
        loader.batch_size = min(loader.get('batch_size', 1), most, images)
    scaling = config.get('auto_scale_lr', {})
    share = loader.batch_size / scaling.get('base_batch_size', USUAL_BATCH)
    if share < 1 and LEARNING_RATE not in options and not scaling.get('enable'):
        factor = share if optimizer.type == 'SGD' else math.sqrt(share)
        optimizer.lr *= factor
        for part in components_of(config.get('param_scheduler')):
            if 'eta_min' in part:
                part['eta_min'] *= factor
        say(f'Batches are of {loader.batch_size}, so the learning rate is {optimizer.lr:.2g}.')
    if epochs := config.train_cfg.get('max_epochs'):
        shorten_warm_up(config, epochs * (steps := math.ceil(images / loader.batch_size)))
        drop_empty_phases(config, steps)
    for split in ('train', 'val', 'test'):
        for key in ('num_workers', 'persistent_workers', 'pin_memory'):
            config[f'{split}_dataloader'].pop(key, None)
    config.setdefault('env_cfg', {}).setdefault('mp_cfg', {})['mp_start_method'] = None


def _scaled(sides: Any, factor: float, square: bool) -> Any:
    """A resize to a long and a short side becomes one to a square of the short side."""
    if not isinstance(sides, list | tuple) or not sides:
        return sides
    if isinstance(sides[0], list | tuple):
        return [_scaled(pair, factor, square) for pair in sides]
    return tuple(round(factor * (min(sides) if square else side)) for side in sides)
