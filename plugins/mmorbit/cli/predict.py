"""Find targets in images or whole scenes."""

import argparse
import sys
from collections import Counter
from dataclasses import fields
from functools import partial
from itertools import chain
from pathlib import Path

from mmorbit.cli.shared import add_imagery_arguments
from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('model', type=Path, help='sar-ships, spacecraft-parts, a run folder or a model file')
    add('inputs', nargs='+', type=Path, metavar='INPUT', help='image, folder or radar product')
    add('--out', type=Path, default='predictions', metavar='DIR', help='default: predictions')
    formats = ['coco', 'labelme', 'dota', 'yolo']
    add('--format', choices=formats, help='also write labels to correct and train on')
    add('--score-thr', type=float, help="least score (default: the model's, chosen in validation)")
    add('--scale', type=float, help='enlarge by this factor (default: by pixel spacing, or 1)')
    add('--min-length', type=float, metavar='METRES')
    add('--max-length', type=float, metavar='METRES')
    add('--aoi', type=Path, metavar='FILE', help='look only here: a vector file or a raster mask')
    add('--exclude', type=Path, metavar='FILE', help='do not look here, such as on land')
    add('--shore-buffer', type=float, default=0, metavar='METRES', help='widen the excluded area')
    add('--device', help='cpu, cuda or cuda:N (default: a CUDA GPU if PyTorch has one)')
    add_imagery_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from rich.progress import Progress

    from mmorbit.detector import Detector
    from mmorbit.inference.batch import Batch
    from mmorbit.inference.inputs import find_sources
    from mmorbit.inference.predictor import Settings
    from mmorbit.inference.writers.labels import write_labels
    from mmorbit.inference.writers.tables import INPUTS, write_inputs, write_tables

    settings = {field.name: getattr(options, field.name) for field in fields(Settings)}
    detector = Detector(options.model, options.device, **settings)
    sources, unread = find_sources(options.inputs, detector.band)
    if not sources:
        raise MMOrbitError(next(one.detail for one in unread if one.outcome == 'failed'))
    model_files = [detector.path, detector.exported or detector.path]
    batch, outcomes = Batch(detector, model_files, sources, options.out), []
    with batch.out.locked('prediction'):
        detector.load()
        with Progress(transient=True, disable=not sys.stdout.isatty()) as progress:
            task = progress.add_task('predicting', total=len(sources))
            for outcome in chain(batch.predict(partial(progress.advance, task)), unread):
                outcomes.append(outcome)
                if outcome.outcome == 'failed':
                    print(f'mmorbit: {outcome.detail}', file=sys.stderr)
                progress.update(task, completed=len(outcomes))
        write_inputs(batch.out, outcomes)
        if records := batch.records:  # a mistyped input leaves the last results as they are
            write_tables(batch.out, list(records.values()))
            for note in filter(None, (record['note'] for record in records.values())):
                print(f'mmorbit: {note}', file=sys.stderr)
            count = sum(len(record['detections']) for record in records.values())
            print(f'{count} detection(s) in {len(records)} scene(s): see {options.out}')
        if records and options.format:
            for path in write_labels(batch.out, options.format, records, detector.classes):
                print(f'Kept {path}, which is not as mmorbit wrote it.')
    counts = Counter(one.outcome for one in outcomes)
    if passed := [f'{counts[kind]} {kind}' for kind in ('merged', 'skipped') if counts[kind]]:
        print(f'Other inputs, {" and ".join(passed)}: see {options.out / INPUTS}')
    if failed := counts['failed']:
        raise MMOrbitError(f'{failed} of {failed + counts["read"]} scene(s) failed.')
