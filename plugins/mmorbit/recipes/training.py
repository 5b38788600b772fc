"""Applies the training command's options to a config."""

from pathlib import Path

from mmengine.config import Config

from mmorbit.engine.run_files import LAST
from mmorbit.errors import MMOrbitError
from mmorbit.stack.checkpoints import read_checkpoint


def adopt_run_keeping(config: Config) -> None:
    """Give a stock mmdet config our loop and checkpoints; mmengine's own cannot be resumed."""
    hooks = config.setdefault('default_hooks', {})
    if config.train_cfg.get('type') == 'EpochBasedTrainLoop':
        config.train_cfg.type = 'BudgetedTrainLoop'
        hooks['param_scheduler'] = {'type': 'PacedSchedulerHook'}
        if (hooks.get('checkpoint') or {}).get('type', 'CheckpointHook') == 'CheckpointHook':
            hooks['checkpoint'] = {'type': 'RunCheckpointHook', 'monitor': None, 'rule': 'greater'}


def limit_time(config: Config, minutes: float) -> None:
    if config.train_cfg.get('type') != 'BudgetedTrainLoop':
        raise MMOrbitError(
            "--max-minutes needs epochs. Set train_cfg's type to BudgetedTrainLoop in the config."
        )
    config.train_cfg.max_minutes = minutes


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
