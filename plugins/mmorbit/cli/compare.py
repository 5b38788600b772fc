"""Put runs in one table, with their curves overlaid."""

import argparse

from mmorbit import api
from mmorbit.api.comparing import DEFAULT_OUT, DEFAULT_SIZE
from mmorbit.cli.tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('runs', nargs='+', metavar='RUN', help='a folder that train, test or score wrote')
    add('--out', default=DEFAULT_OUT, metavar='DIR', help=f'for the files (default: {DEFAULT_OUT})')
    add('--columns', nargs='+', default=(), metavar='KEY', help='such as AP AP50/ship inshore/AP')
    add('--size', type=int, default=DEFAULT_SIZE, metavar='PX', help='side of the image to time')
    add('--device', help='cpu, cuda or cuda:N (default: a CUDA GPU if there is one)')
    add('--imports', nargs='+', default=(), metavar='MODULE', help='those with parts of your own')


def run(options: argparse.Namespace) -> None:
    keywords = {key: one for key, one in vars(options).items() if key not in ('command', 'runs')}
    result = api.compare(*options.runs, **keywords)
    print_table(*result.table)
    print(f'Wrote table.md, table.csv, table.tex and the curves to {result.folder}')
