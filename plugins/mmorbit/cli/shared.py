"""What the training and test commands have in common. Heavy imports wait until after parsing."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mmorbit.errors import MMOrbitError
from mmorbit.stack.requirements import require_stack

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or a name such as ssd_resnet_go')
    parser.add_argument('--data', type=Path, metavar='FOLDER', help='the MSTAR folder')
    parser.add_argument('--work-dir', help='folder for results (default: work_dirs/CONFIG)')
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        metavar='KEY=VALUE',
        help='override settings, as in mmdet: train_dataloader.batch_size=4',
    )
    parser.add_argument('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none')
    parser.add_argument('--local_rank', '--local-rank', default='0', help=argparse.SUPPRESS)


def config_from(options: argparse.Namespace) -> 'Config':
    require_stack()
    from mmengine.config import DictAction

    import mmorbit.plugins  # noqa: F401
    from mmorbit.recipes.loading import load_config, use_data

    for setting in options.cfg_options:
        if '=' not in setting:
            raise MMOrbitError(f'--cfg-options got {setting!r}. Write each one as KEY=VALUE.')
    parsed = argparse.Namespace()
    DictAction([], 'settings')(None, parsed, options.cfg_options)

    os.environ.setdefault('LOCAL_RANK', options.local_rank)
    config = load_config(options.config, parsed.settings, options.work_dir)
    config.launcher = options.launcher
    if options.data:
        use_data(config, options.data)
    return config


@contextmanager
def running(config: 'Config') -> Iterator['Runner']:
    """A runner that shows a progress bar and keeps its log in the work folder."""
    from mmdet.registry import RUNNERS

    from mmorbit.engine import ProgressHook
    from mmorbit.engine.quiet_runner import QuietRunner

    runner = RUNNERS.build(config) if 'runner_type' in config else QuietRunner.from_cfg(config)
    progress = ProgressHook()
    runner.register_hook(progress)
    try:
        yield runner
    finally:
        progress.close()
