"""The options that say how to read a data folder."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mmorbit.errors import MMOrbitError

if TYPE_CHECKING:
    from mmorbit.survey import DataSource

FORMATS = ('coco', 'voc', 'yolo', 'labelme', 'dota', 'masks', 'geojson')
NEED_DATA = ('negatives', 'labels', 'mask_ids', 'class_field', 'units', 'band')


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('reading a folder (a message says when one is needed)')
    group.add_argument('--negatives', type=Path, metavar='DIR', help='more images, with no targets')
    group.add_argument('--labels', choices=FORMATS, help='the format, if there are several')
    group.add_argument('--mask-ids', choices=['class', 'instance'], help="what masks' values mean")
    group.add_argument('--class-field', metavar='NAME', help="GeoJSON's property for the class")
    add_imagery_arguments(group)


def add_imagery_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        '--units',
        choices=['amplitude', 'intensity', 'decibels', 'optical'],
        help='what pixel values are',
    )
    group.add_argument('--band', help='polarisation or band number (default: the co-polarised)')


def source_from(options: argparse.Namespace) -> DataSource | None:
    from mmorbit.labels.folder import LabelOptions
    from mmorbit.survey import DataSource

    if not options.data:
        if given := [name for name in NEED_DATA if getattr(options, name)]:
            raise MMOrbitError(f'--{given[0].replace("_", "-")} applies to a folder. Add --data.')
        return None
    labels = LabelOptions(options.labels, options.mask_ids, options.class_field)
    return DataSource(options.data, labels, options.negatives, options.units, options.band)
