"""Train a detector."""

import argparse

from mmorbit import api
from mmorbit.api.arguments import announce
from mmorbit.cli.shared import add_recipe_arguments, keywords_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    add = parser.add_argument
    add('--max-minutes', type=float, metavar='M', help='end within this time, best model saved')
    add(
        '--resume',
        nargs='?',
        const=True,
        type=lambda text: text == 'auto' or text,
        metavar='CHECKPOINT',
        help="continue exactly (default: from the work folder's last.pth)",
    )
    add('--tensorboard', action='store_true', help='also log for TensorBoard, in the work folder')
    add('--amp', action='store_true', help="use mixed precision, as mmorbit's configs already do")
    add('--auto-scale-lr', action='store_true', help='scale the learning rate to the batch')


def run(options: argparse.Namespace) -> None:
    result = api.train(**keywords_of(options))
    announce(f'Took {result.steps} steps in all. Report: {result.report}')
    if result.model:
        announce(f'Best model: {result.model}')
