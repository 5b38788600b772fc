"""Find targets in images or whole scenes."""

import argparse
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path

from mmorbit.cli.data import add_imagery_arguments
from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('model', type=Path, help='sar-ships, spacecraft-parts, a run folder or a model file')
    add('inputs', nargs='+', type=Path, metavar='INPUT', help='image, folder or Sentinel-1 product')
    add('--out', type=Path, default='predictions', metavar='DIR', help='default: predictions')
    add('--format', choices=['coco', 'labelme'], help='also write labels to correct and train on')
    add('--score-thr', type=float, help="least score (default: the model's, chosen in validation)")
    add('--scale', type=float, help='enlarge by this factor (default: by pixel spacing, or 1)')
    add('--min-length', type=float, metavar='METRES')
    add('--max-length', type=float, metavar='METRES')
    add('--aoi', type=Path, metavar='FILE', help='look only here: GeoJSON polygons or a mask')
    add('--exclude', type=Path, metavar='FILE', help='do not look here, such as on land')
    add('--shore-buffer', type=float, default=0, metavar='METRES', help='widen the excluded area')
    add_imagery_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from rich.progress import Progress

    from mmorbit.inference.batch import Batch
    from mmorbit.inference.detector import Detector, Settings
    from mmorbit.inference.sources import find_sources

    settings = {field.name: getattr(options, field.name) for field in fields(Settings)}
    detector = Detector(options.model, **settings)
    sources = find_sources(options.inputs, options.band, options.out)
    batch, failed = Batch(detector, sources, options.out), 0
    with Progress(transient=True, disable=not sys.stdout.isatty()) as progress:
        task = progress.add_task('predicting', total=len(sources))
        for number, error in enumerate(batch.predict(partial(progress.advance, task)), 1):
            if error:
                failed += 1
                print(f'mmorbit: {error}', file=sys.stderr)
            progress.update(task, completed=number)
    if batch.records:
        batch.write_tables()
        for path in batch.write_labels(options.format) if options.format else []:
            print(f'Kept {path}, which has been edited.')
        count = sum(len(record['detections']) for record in batch.records.values())
        print(f'{count} detection(s) in {len(batch.records)} scene(s): see {options.out}')
    if failed:
        raise MMOrbitError(f'{failed} of {len(sources)} scene(s) failed.')
