"""The options that several commands share."""

import argparse
import os
from pathlib import Path
from typing import Any

from mmorbit.api.arguments import CHOICES, Reading
from mmorbit.compat.requirements import require_stack
from mmorbit.errors import MMOrbitError


class Once(argparse.Action):
    """argparse would keep the last of several, and say nothing."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest):
            parser.error(f'{option} is given twice. Give one folder that holds both.')
        setattr(namespace, self.dest, value)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('reading a folder (a message says when one is needed)')
    add = group.add_argument
    add('--negatives', type=Path, action=Once, metavar='DIR', help='more images, with no targets')
    add('--labels', choices=CHOICES['labels'], help='the format, if there are several')
    add('--mask-ids', choices=CHOICES['mask_ids'], help="what masks' values mean")
    add('--class-field', metavar='NAME', help="a map layer's property for the class")
    add('--unlabelled', choices=CHOICES['unlabelled'], help='what images without labels are')
    add('--fold', metavar='K/N', help='hold out this one of N folds, each of whole scenes')
    add_imagery_arguments(group)


def add_imagery_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument('--units', choices=CHOICES['units'], help='what pixel values are')
    group.add_argument('--band', help="polarisation or band number (default: the model's)")


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        '--data',
        type=Path,
        action='append',
        metavar='FOLDER',
        help='a labelled folder, MSTAR or decisions.json; repeat it to join sets by class name',
    )
    add('--work-dir', help='folder for results (default: work_dirs/CONFIG)')
    add('--batch-size', type=int, metavar='N')
    add('--device', help='cpu, cuda or cuda:N (default: a CUDA GPU if there is one)')
    add(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        metavar='KEY=VALUE',
        help="override settings, by mmdet's path or by a part's type: TargetMosaic.side=320",
    )
    add('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none')
    add('--local_rank', '--local-rank', default='0', help=argparse.SUPPRESS)
    add_data_arguments(parser)


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--split',
        choices=['test', 'val', 'train', 'all'],
        help='the images to score (default: the most held-out that the data has)',
    )
    parser.add_argument(
        '--subset',
        dest='subsets',
        action='append',
        default=[],
        metavar='LIST',
        help='also score apart the images that this text file names; may be repeated',
    )


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        'recipe', metavar='CONFIG', help='a file, a name such as sar_fast, or mmdet::FOLDER/FILE.py'
    )
    add_run_arguments(parser)
    add('--from', dest='start', type=Path, metavar='MODEL', help='fine-tune this model or run')
    add('--epochs', type=int, metavar='N', help='the schedule is stretched or squeezed to fit')
    add('--seed', type=int, metavar='N')
    add('--rotated', action='store_true', help='learn rotated boxes, with sar_fast')
    add('--backbone', metavar='NAME', help="one of timm's, in place of the recipe's")
    add(
        '--fit-anchors',
        action=argparse.BooleanOptionalAction,
        help='fit input size and anchors to the data (default: as the recipe says)',
    )


def reading_of(options: argparse.Namespace) -> Any:
    return {name: getattr(options, name) for name in Reading.__annotations__}


def keywords_of(options: argparse.Namespace, *without: str) -> dict[str, Any]:
    """The parsed options as those of the function behind the command."""
    os.environ.setdefault('LOCAL_RANK', options.local_rank)
    dropped = ('command', 'local_rank', *without)
    keywords = {name: value for name, value in vars(options).items() if name not in dropped}
    return keywords | {'cfg_options': _settings(options.cfg_options)}


def _settings(words: list[str]) -> dict[str, Any]:
    if not words:
        return {}
    if odd := [word for word in words if '=' not in word]:
        raise MMOrbitError(f'--cfg-options got {odd[0]!r}. Write each one as KEY=VALUE.')
    require_stack()
    from mmengine.config import DictAction

    DictAction([], 'settings')(None, parsed := argparse.Namespace(), words)
    return parsed.settings
