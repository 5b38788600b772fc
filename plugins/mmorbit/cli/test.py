"""Score a trained detector on its test set."""

import argparse
from pathlib import Path

from mmorbit import api
from mmorbit.cli.shared import add_run_arguments, add_scoring_arguments, keywords_of
from mmorbit.cli.tables import print_scores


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
    add_scoring_arguments(parser)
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
