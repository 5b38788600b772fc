"""Rewrites a model.safetensors with 8-bit weights, in a quarter of the space."""

import argparse
from dataclasses import replace
from pathlib import Path

import mmorbit
from mmorbit.model_file.compact import compacted
from mmorbit.model_file.portable import read_description, read_weights, write_model

if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model', type=Path)
    parser.add_argument('out', type=Path)
    parser.add_argument('--export', action='store_true', help='add a graph that shares the weights')
    parser.add_argument('--threshold', type=float, help="in place of the model's own")
    parser.add_argument('--scales', type=float, nargs='+', help='set test_cfg.scales')
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f'{options.out} exists. Name a new file.')
    description = read_description(options.model)
    if options.threshold is not None:
        description = replace(description, threshold=options.threshold)
    if options.scales:
        test_cfg = (description.network.get('test_cfg') or {}) | {'scales': options.scales}
        description = replace(description, network=description.network | {'test_cfg': test_cfg})
    write_model(options.out, description, compacted(read_weights(options.model)))
    if options.export:
        from mmorbit.exporting.hollowing import hollow

        hollow(mmorbit.export(options.out, out=options.out.with_suffix('.onnx')).path, options.out)
    print(f'{options.out}: {options.out.stat().st_size / 1e6:.1f} MB')
