"""Check a labelled folder, and say what training would make of it."""

import argparse
import json
from pathlib import Path
from typing import Any

from mmorbit import api
from mmorbit.cli.shared import add_data_arguments, reading_of
from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('data', type=Path, nargs='+', metavar='FOLDER', help='several are joined')
    parser.add_argument('--json', action='store_true', help='print the findings for scripts')
    add_data_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from mmorbit.data.summary import refusal

    try:
        result = api.check(options.data, **reading_of(options))
    except MMOrbitError as error:
        if options.json:
            print(json.dumps(refusal(options.data[0], error), indent=2))
        raise
    if options.json:
        print(json.dumps(result.summary, indent=2))
    else:
        print_summary(result.summary)
    if not result.trainable:
        count = sum(finding.severity == 'error' for finding in result.findings)
        named = ' with '.join(map(str, options.data))
        raise MMOrbitError(f'{named} cannot be trained on. Mend its {count} error(s).')


def print_summary(summary: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from mmorbit.data.summary import common_folder

    def table(first: str, *others: str) -> Table:
        return Table(first, *(Column(name, justify='right') for name in others))

    console = Console(markup=False, emoji=False, highlight=False)
    print(f'{", ".join(summary["folders"])}: {summary["format"]} labels, {summary["reading"]}')
    splits = summary['splits']
    counts = table(
        '', *(n + ' (from train)' * s['carved_from_training'] for n, s in splits.items())
    )
    counts.add_row('images', *(str(split['images']) for split in splits.values()))
    counts.add_row('without targets', *(str(split['empty_images']) for split in splits.values()))
    counts.add_section()
    for name in summary['classes']:
        counts.add_row(name, *(str(split['targets'][name]) for split in splits.values()))
    console.print(counts)

    if sizes := summary['box_sizes']:
        boxes = table('training boxes, px', 'least', '5%', 'median', '95%', 'most')
        for side in ('width', 'height'):
            boxes.add_row(side, *(f'{value:g}' for value in sizes[side]))
        anchors = table('SSD anchors', 'input', 'maps', 'targets reached at IoU 0.5')
        for name, fit in summary['anchors'].items():
            maps = ' '.join(map(str, fit['maps']))
            anchors.add_row(name, str(fit['input_size']), maps, f'{fit["coverage"]:.1%}')
        console.print(boxes, anchors)

    # Errors last, where they stay on the screen.
    for finding in sorted(summary['findings'], key=lambda f: (f['severity'] == 'error', f['kind'])):
        line = '{severity}: {kind}: {file}: {message}'.format(**finding)
        print(line.replace(common_folder(summary['folders']), ''))
    if summary['trainable']:
        verdict = 'No errors' if summary['findings'] else 'No problems found'
        print(f'{verdict}. The folder is ready for mmorbit train.')
