"""What the commands that take a config share. Heavy imports wait until after parsing."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mmorbit.cli.data import add_data_arguments, source_from
from mmorbit.errors import MMOrbitError
from mmorbit.stack.requirements import require_stack

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or a name such as ssd_resnet_go')
    parser.add_argument('--data', type=Path, metavar='FOLDER', help='a labelled folder, or MSTAR')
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
    add_data_arguments(parser)


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--from', dest='start', type=Path, metavar='MODEL', help='fine-tune this model or run'
    )
    parser.add_argument(
        '--fit-anchors',
        action=argparse.BooleanOptionalAction,
        help='fit input size and anchors to the data (default: as the recipe says)',
    )


def config_from(options: argparse.Namespace) -> Config:
    require_stack()
    from mmengine.config import DictAction

    import mmorbit.plugins  # noqa: F401
    from mmorbit.recipes.loading import load_config

    for setting in options.cfg_options:
        if '=' not in setting:
            raise MMOrbitError(f'--cfg-options got {setting!r}. Write each one as KEY=VALUE.')
    parsed = argparse.Namespace()
    DictAction([], 'settings')(None, parsed, options.cfg_options)

    os.environ.setdefault('LOCAL_RANK', options.local_rank)
    config = load_config(options.config, parsed.settings, options.work_dir)
    config.launcher = options.launcher
    return config


def fit_recipe(config: Config, options: argparse.Namespace, say: Callable[[str], None]) -> None:
    from mmorbit.recipes.fitting import prepare_training
    from mmorbit.recipes.training import adopt_run_keeping

    prepare_training(config, source_from(options), options.start, options.fit_anchors, say)
    adopt_run_keeping(config)


def announce(text: str) -> None:
    """Print once, however many processes run the command."""
    from mmorbit.progress import is_first_process

    if is_first_process():
        print(text, flush=True)


@contextmanager
def running(config: Config) -> Iterator[Runner]:
    """A runner that shows a progress bar and keeps its log in the work folder."""
    from mmdet.registry import RUNNERS

    from mmorbit.engine import ProgressHook
    from mmorbit.engine.quiet_runner import QuietRunner
    from mmorbit.stack.distributed import end_launch, prepare_launch

    prepare_launch(config)
    runner = RUNNERS.build(config) if 'runner_type' in config else QuietRunner.from_cfg(config)
    progress = ProgressHook()
    runner.register_hook(progress)
    try:
        yield runner
    finally:
        progress.status.close()
    end_launch(runner)
