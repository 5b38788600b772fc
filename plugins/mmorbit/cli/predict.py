"""Find targets in images or whole scenes."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mmorbit.api.predicting import GIS_FORMATS, LABEL_FORMATS, PredictResult, predict
from mmorbit.cli.shared import add_imagery_arguments
from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        'model',
        type=Path,
        help='sar-ships, sar-ships-large, spacecraft-parts, a run folder or a model file',
    )
    add(
        'inputs',
        nargs='+',
        type=Path,
        metavar='INPUT',
        help='image, video, folder or radar product',
    )
    add('--out', type=Path, default='predictions', metavar='DIR', help='default: predictions')
    add(
        '--format',
        action='append',
        choices=LABEL_FORMATS + GIS_FORMATS,
        help='also write labels to correct and train on, or map layers; may be repeated',
    )
    add('--masks', action='store_true', help='also write PNG masks of classes and of instances')
    add('--sequence', action='store_true', help='take numbered pictures as the frames of a video')
    add('--fps', type=float, help="of an overlay video (default: its input's, or 10)")
    add('--score-thr', type=float, help="least score (default: the model's, chosen in validation)")
    add('--scale', type=float, help='enlarge by this factor (default: by pixel spacing, or 1)')
    add('--min-length', type=float, metavar='METRES')
    add('--max-length', type=float, metavar='METRES')
    add('--aoi', type=Path, metavar='FILE', help='look only here: a vector file or a raster mask')
    add('--exclude', type=Path, metavar='FILE', help='do not look here, such as on land')
    add('--shore-buffer', type=float, default=0, metavar='METRES', help='widen the excluded area')
    add('--device', help='cpu, cuda or cuda:N (default: a CUDA GPU if PyTorch has one)')
    add_imagery_arguments(parser)
    add = parser.add_argument_group('ships').add_argument
    add('--ais', type=Path, action='append', metavar='FILE', help='CSV or NMEA; may be repeated')
    add('--time', help="the scene's start, such as 2024-06-30T05:12:00Z (default: its own)")
    add('--structures', type=Path, metavar='FILE', help='known platforms, turbines and the like')
    add('--keep-land', action='store_true', help='search the land too, and keep what is on it')


def run(options: argparse.Namespace) -> None:
    from rich.progress import Progress

    from mmorbit.inference.writers.tables import INPUTS

    keywords = {name: value for name, value in vars(options).items() if name != 'command'}
    with Progress(transient=True, disable=not sys.stdout.isatty()) as progress:
        task = progress.add_task('predicting', total=1)
        result = predict(
            **keywords,
            warn=lambda note: print(f'mmorbit: {note}', file=sys.stderr),
            advance=partial(progress.advance, task),
        )
    if result.scenes:
        found = f'{len(result.detections)} detection(s) in {len(result.scenes)} scene(s)'
        print(*_sea_summary(result), f'{found}: see {options.out}', sep='\n')
    for path in result.kept:
        print(f'Kept {path}, which is not as mmorbit wrote it.')
    counts = Counter(one.outcome for one in result.inputs)
    if passed := [f'{counts[kind]} {kind}' for kind in ('merged', 'skipped') if counts[kind]]:
        print(f'Other inputs, {" and ".join(passed)}: see {options.out / INPUTS}')
    if failed := counts['failed']:
        raise MMOrbitError(f'{failed} of {failed + counts["read"]} scene(s) failed.')


def _sea_summary(result: PredictResult) -> Iterator[str]:
    land, dropped = (
        sum(scene.get(name) or 0 for scene in result.scenes)
        for name in ('land_km2', 'dropped_on_land')
    )
    if land or dropped:
        yield (
            f'Dropped {land:,.0f} km2 of land, and {dropped} detection(s) on the part that was '
            'read. --keep-land keeps all.'
        )
    counts = Counter(row.get('status', 'unknown') for row in result.detections)
    if counts.keys() - {'unknown'}:
        at_sea = sum(row['zone'] == 'sea' for row in result.silent)
        told = ', '.join(f'{count} {status}' for status, count in counts.most_common())
        yield f'{told}.' + f' Of the silent, {at_sea} are in open sea.' * bool(at_sea)
    if result.undetected:
        yield f'{len(result.undetected)} broadcasting ship(s) were not detected.'
