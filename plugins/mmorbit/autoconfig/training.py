"""A recipe, data and the user's options as a config for training, built in that order."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.config import Config

from mmorbit.autoconfig import network
from mmorbit.autoconfig.fine_tuning import hook_in
from mmorbit.autoconfig.fitting import fit_recipe
from mmorbit.autoconfig.folder import check_dataset_options
from mmorbit.autoconfig.options import Options
from mmorbit.autoconfig.rotated import use_rotated_boxes
from mmorbit.autoconfig.schedule import drop_empty_phases, set_epochs
from mmorbit.compat.checkpoints import read_checkpoint
from mmorbit.data.index import DataSource
from mmorbit.engine.run_files import LAST
from mmorbit.engine.trained import open_trained
from mmorbit.errors import MMOrbitError

MONITORS = {'ClasswiseCocoMetric': 'score/AP', 'MaskF1Metric': 'score/mask_AP'}


class Wishes(NamedTuple):
    """The options of `train` that are more than one setting."""

    start: Path | None = None
    fit_anchors: bool | None = None
    epochs: int | None = None
    backbone: str | None = None
    amp: bool = False
    auto_scale_lr: bool = False
    rotated: bool = False


def as_options(batch_size: int | None, seed: int | None) -> dict[str, Any]:
    if batch_size is not None and batch_size < 1:
        raise MMOrbitError(f'--batch-size is {batch_size}. Give 1 or more.')
    options = {'train_dataloader.batch_size': batch_size, 'randomness.seed': seed}
    return {key: value for key, value in options.items() if value is not None}


def prepare_training(
    config: Config,
    options: Options,
    source: DataSource | None,
    wishes: Wishes,
    say: Callable[[str], None],
) -> None:
    if source and source.labels.fold:  # each fold is fitted anew, so this tells its fellows
        asked = {key: config[key] for key in config if key not in ('work_dir', 'randomness')}
        whole = replace(source, labels=replace(source.labels, fold=None))
        told = asked, wishes, whole, source.labels.fold.partition('/')[2]
        config.cross_validation = hashlib.sha256(repr(told).encode()).hexdigest()[:12]
    start, described = wishes.start, None
    if start:
        trained = open_trained(start)
        start, described = trained.path, trained.description
    elif not config.get('resume') and Path(config.get('load_from') or '').is_file():
        start, config.load_from = Path(config.load_from), None  # mmengine cannot open its own files
    if wishes.backbone:
        network.use_timm_backbone(config, wishes.backbone)
    if wishes.rotated:
        use_rotated_boxes(config)
    network.check_network(config, say)
    if start:
        config.model.backbone.init_cfg = None
        hook = {'type': 'FineTuneHook', 'source': str(start.absolute())}
        config.custom_hooks = [*config.get('custom_hooks', []), hook]
    network.find_start(config, say)
    network.unfreeze_random_stages(config)
    if wishes.epochs is not None:
        set_epochs(config, wishes.epochs)
    if wishes.auto_scale_lr:
        scale_rate_to_batch(config)
    if wishes.amp:
        config.optim_wrapper.type = 'NativeAmpOptimWrapper'
    fit_recipe(config, options, source, described, wishes.fit_anchors, say)
    options.restore(config)
    if (hook_in(config) or {}).get('only'):  # it freezes the rest after DDP has wrapped the model
        config.find_unused_parameters = True
    if samples := config.train_dataloader.get('sampler', {}).get('samples'):
        drop_empty_phases(config, math.ceil(samples / config.train_dataloader.batch_size))
    adopt_run_keeping(config)
    check_dataset_options(config)


def adopt_run_keeping(config: Config) -> None:
    """Give a stock mmdet config our loop and checkpoints; mmengine's own cannot be resumed."""
    hooks = config.setdefault('default_hooks', {})
    evaluator = config.get('val_evaluator')
    monitor = MONITORS.get(evaluator['type']) if isinstance(evaluator, dict) else None
    if config.train_cfg.get('type') == 'EpochBasedTrainLoop':
        config.train_cfg.type = 'BudgetedTrainLoop'
        hooks['param_scheduler'] = {'type': 'PacedSchedulerHook'}
        if (hooks.get('checkpoint') or {}).get('type', 'CheckpointHook') == 'CheckpointHook':
            hooks['checkpoint'] = {
                'type': 'RunCheckpointHook',
                'monitor': monitor,
                'rule': 'greater',
            }


def add_tensorboard(config: Config) -> None:
    if not config.get('visualizer'):
        config.visualizer = {'type': 'DetLocalVisualizer'}
    others = config.visualizer.get('vis_backends') or []
    kept = [one for one in others if one['type'] != 'TensorboardVisBackend']
    config.visualizer.vis_backends = [*kept, {'type': 'TensorboardVisBackend'}]


def limit_time(config: Config, minutes: float) -> None:
    if config.train_cfg.get('type') != 'BudgetedTrainLoop':
        raise MMOrbitError(
            "--max-minutes needs epochs. Set train_cfg's type to BudgetedTrainLoop in the config."
        )
    config.train_cfg.max_minutes = minutes
    if 'cross_validation' in config:
        config.cross_validation += f'-{minutes:g}'


def scale_rate_to_batch(config: Config) -> None:
    if 'base_batch_size' not in config.get('auto_scale_lr', {}):
        raise MMOrbitError('--auto-scale-lr needs auto_scale_lr.base_batch_size. Add it.')
    config.auto_scale_lr.enable = True


def resume_from(config: Config, checkpoint: Path | None) -> bool:
    """Resume from `checkpoint`, or else from the work folder's last; False if that has none."""
    if checkpoint is None:
        checkpoint = Path(config.work_dir, LAST)
        if not checkpoint.exists():
            return False
    if 'optimizer' not in read_checkpoint(checkpoint):
        raise MMOrbitError(f'{checkpoint} holds no optimizer state. Resume from {LAST}.')
    config.resume, config.load_from = True, str(checkpoint)
    return True
