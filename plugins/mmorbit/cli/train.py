"""Train a detector."""

import argparse
from pathlib import Path

from mmorbit.cli.shared import add_config_arguments, config_from, running


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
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
    config = config_from(options)
    from mmorbit.engine import BudgetedTrainLoop
    from mmorbit.engine.checkpoint_hook import BEST, PORTABLE
    from mmorbit.recipes import training

    training.adopt_run_keeping(config)
    if options.max_minutes:
        training.limit_time(config, options.max_minutes)
    if options.amp:
        config.optim_wrapper.type = 'NativeAmpOptimWrapper'
    if options.auto_scale_lr:
        training.scale_rate_to_batch(config)
    if options.resume:
        checkpoint = None if options.resume == 'auto' else Path(options.resume)
        if not training.resume_from(config, checkpoint):
            print(f'Nothing to resume in {config.work_dir}; starting from the beginning.')

    with running(config) as runner:
        if runner.rank == 0:
            print(f'Training. The full log is in {runner.log_dir}', flush=True)
        if isinstance(runner.train_loop, BudgetedTrainLoop):
            runner.train_loop.budget.started = options.started
        runner.train()
    saved = [path for name in (PORTABLE, BEST) if (path := Path(config.work_dir, name)).exists()]
    if saved and runner.rank == 0:
        print(f'Took {runner.iter} steps in all. Best model: {saved[0]}')
