"""Write a model as ONNX, which predicts faster and without PyTorch."""

import argparse
from pathlib import Path

from mmorbit.cli.data import add_data_arguments, source_from
from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('model', type=Path, help='a run folder, a model.safetensors or a shipped model')
    add('--format', choices=['onnx'], default='onnx')
    add('--out', type=Path, metavar='FILE.onnx', help='default: beside the model')
    add('--data', type=Path, metavar='FOLDER', help='its labelled images, to calibrate int8 on')
    add_data_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from mmorbit.shipped import shipped_models
    from mmorbit.stack.requirements import require_stack
    from mmorbit.weights.exported import SUFFIX, require_runtime
    from mmorbit.weights.portable import locate_model

    model = locate_model(options.model)
    beside = Path(model.name) if model in shipped_models().values() else model
    out = options.out or beside.with_suffix(SUFFIX)
    if out.suffix != SUFFIX:
        raise MMOrbitError(f'--out got {out}. Name a {SUFFIX} file.')
    if model.suffix == SUFFIX:
        raise MMOrbitError(f'{model} is exported already. Give the model.safetensors.')
    require_runtime('Exporting, to check its result,')
    require_stack('onnx', 'onnxscript')
    from mmorbit.inference.export import export

    export(model, out, source_from(options), print)
    print(f'Wrote {out}')
