"""Write a model as ONNX, which predicts faster and without PyTorch."""

import argparse
from pathlib import Path

from mmorbit import api
from mmorbit.cli.shared import add_data_arguments, reading_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('model', type=Path, help='a run folder, a model.safetensors or a shipped model')
    add('--format', choices=['onnx'], default='onnx')
    add('--out', type=Path, metavar='FILE.onnx', help='default: beside the model')
    add(
        '--data',
        type=Path,
        action='append',
        metavar='FOLDER',
        help='its labelled images, to calibrate int8 on',
    )
    add_data_arguments(parser)


def run(options: argparse.Namespace) -> None:
    result = api.export(options.model, data=options.data, out=options.out, **reading_of(options))
    print(f'Wrote {result.path}')
