"""Score a trained detector on its test set."""

import argparse
from pathlib import Path

from mmorbit import api
from mmorbit.cli.shared import add_run_arguments, keywords_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        'recipe', metavar='CONFIG|RUN', help='a config as for train, or a run folder or model alone'
    )
    add(
        'run',
        nargs='?',
        metavar='CHECKPOINT',
        help='model.safetensors, a .pth file or a run folder (default: the work folder)',
    )
    add_run_arguments(parser)
    add(
        '--split',
        choices=['test', 'val', 'train', 'all'],
        help='the images to score (default: the most held-out that the data has)',
    )
    add('--out', type=Path, metavar='FILE.pkl', help='dump the predictions, as in mmdet')
    add('--show', action='store_true', help='show each image in a window')
    add('--show-dir', help="also save mmdet's truth-and-prediction pictures")
    add('--wait-time', type=float, default=2, help='seconds for each window')
    add('--tta', action='store_true', help='merge with a mirrored view')


def run(options: argparse.Namespace) -> None:
    from mmorbit.model_file.portable import locate_model
    from mmorbit.progress import is_first_process

    model = locate_model(Path(options.recipe))
    if not options.run and model.suffix in ('.safetensors', '.pth') and model.exists():
        options.run, options.recipe = options.recipe, None
    result = api.test(**keywords_of(options))
    if is_first_process():
        print_scores(result)
        print(f'Wrote report.html, metrics.json and detections/ to {result.report.parent}')


def print_scores(result: api.TestResult) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from mmorbit.evaluation.scores import CLASS_SCORES

    console, scores = Console(markup=False, emoji=False), result.scores
    if 'AP50' not in scores:  # a stock metric, with its own names
        console.print(scores)
        return
    columns = [name for name in CLASS_SCORES if name in scores]
    table = Table('class', *(Column(name, justify='right') for name in columns))
    for name, row in [*result.per_class.items(), ('all', scores)]:
        table.add_row(name, *(f'{row[key]:.2f}' if key in row else '' for key in columns))
    console.print(table)
    if 'F1' in scores:
        rates = ', '.join(f'{key} {scores[key]:.3f}' for key in ('precision', 'recall', 'F1'))
        print(f'Masks, at the threshold {scores["threshold"]:.2f}: {rates}')
