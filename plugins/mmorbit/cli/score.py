"""Score any tool's detections against a labelled folder."""

import argparse
from pathlib import Path

from mmorbit import api
from mmorbit.cli.shared import add_data_arguments, add_scoring_arguments
from mmorbit.cli.tables import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('detections', metavar='DETECTIONS', help="COCO results, or predict's detections.json")
    add('--data', type=Path, action='append', required=True, metavar='FOLDER', help='the labels')
    add_scoring_arguments(parser)
    add('--ids', metavar='FILE', help='the COCO file whose image and category ids they use')
    add('--out', metavar='DIR', help='write metrics.json there, for compare')
    add_data_arguments(parser)


def run(options: argparse.Namespace) -> None:
    print_scores(api.score(**{k: value for k, value in vars(options).items() if k != 'command'}))
