"""Train a detector."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mmorbit.cli.shared import (
    add_config_arguments,
    add_recipe_arguments,
    announce,
    config_from,
    fit_recipe,
    running,
)

if TYPE_CHECKING:
    from mmengine.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_recipe_arguments(parser)
    parser.add_argument(
        '--max-minutes', type=minutes, metavar='M', help='end within this time, best model saved'
    )
    parser.add_argument(
        '--resume',
        nargs='?',
        const='auto',
        metavar='CHECKPOINT',
        help="continue exactly (default: from the work folder's last.pth)",
    )
    parser.add_argument(
        '--amp', action='store_true', help="use mixed precision, as mmorbit's configs already do"
    )
    parser.add_argument('--auto-scale-lr', action='store_true', help='scale the rate to the batch')


def minutes(text: str) -> float:
    if not 0 < float(text) < float('inf'):
        raise ValueError(text)
    return float(text)


def run(options: argparse.Namespace) -> None:
    from mmorbit.stack.workers import has_spare_cores, preload_workers

    announce('Loading PyTorch and mmdet.')
    if has_spare_cores():
        preload_workers()
    config = config_from(options)
    from mmorbit.engine.run_files import sole_use

    with sole_use(config.work_dir, 'training'):
        fit_recipe(config, options, announce)
        train(config, options)


def train(config: Config, options: argparse.Namespace) -> None:
    from mmorbit.engine import BudgetedTrainLoop, TrainingReportHook
    from mmorbit.engine.access import bare_model
    from mmorbit.engine.run_files import BEST, LAST, PORTABLE, REPORT
    from mmorbit.engine.trained import open_trained
    from mmorbit.recipes import training

    if options.max_minutes:
        training.limit_time(config, options.max_minutes)
    if options.amp:
        config.optim_wrapper.type = 'NativeAmpOptimWrapper'
    if options.auto_scale_lr:
        training.scale_rate_to_batch(config)
    if options.resume:
        checkpoint = None if options.resume == 'auto' else Path(options.resume)
        if not training.resume_from(config, checkpoint):
            announce(f'Nothing to resume in {config.work_dir}; starting from the beginning.')

    with running(config) as runner:
        announce(f'Training. The full log is in {runner.log_dir}')
        runner.register_hook(TrainingReportHook())
        if isinstance(runner.train_loop, BudgetedTrainLoop):
            runner.train_loop.budget.started = options.started
        if config.get('resume') and config.get('load_from'):  # mmengine would only log a misfit
            classes = runner.train_dataloader.dataset.metainfo['classes']
            open_trained(Path(config.load_from)).load_into(bare_model(runner), classes)
        try:
            runner.train()
        except KeyboardInterrupt:
            if (last := Path(config.work_dir, LAST)).exists():
                raise KeyboardInterrupt(
                    f'To go on from {last}, repeat the command with --resume.'
                ) from None
            raise
    announce(f'Took {runner.iter} steps in all. Report: {Path(config.work_dir, REPORT)}')
    if saved := [
        path for name in (PORTABLE, BEST) if (path := Path(config.work_dir, name)).exists()
    ]:
        announce(f'Best model: {saved[0]}')
