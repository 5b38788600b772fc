"""What several functions take."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from mmorbit.errors import MMOrbitError

if TYPE_CHECKING:
    from mmorbit.data.index import DataSource

type AnyPath = str | PathLike[str]
type Say = Callable[[str], None]
CHOICES = {
    'labels': ('coco', 'voc', 'yolo', 'labelme', 'dota', 'masks', 'geojson'),
    'mask_ids': ('class', 'instance'),
    'units': ('amplitude', 'intensity', 'decibels', 'optical'),
}


class Reading(TypedDict, total=False):
    """What a data folder may not tell by itself; docs/own-data.md explains each."""

    negatives: AnyPath | None
    labels: str | None
    mask_ids: str | None
    class_field: str | None
    units: str | None
    band: str | int | None


def source_of(data: AnyPath | None, reading: Reading) -> DataSource | None:
    from mmorbit.data.folder import LabelOptions
    from mmorbit.data.index import DataSource

    for name, value in reading.items():
        if name not in Reading.__annotations__:
            raise TypeError(f'unexpected keyword argument {name!r}')
        option = '--' + name.replace('_', '-')
        if value and not data:
            raise MMOrbitError(f'{option} applies to a folder. Add --data.')
        if value and value not in CHOICES.get(name, [value]):
            raise MMOrbitError(f'{option} is {value}. Give one of: {", ".join(CHOICES[name])}.')
    if not data:
        return None
    told = LabelOptions(reading.get('labels'), reading.get('mask_ids'), reading.get('class_field'))
    negatives, band = reading.get('negatives'), reading.get('band')
    return DataSource(
        Path(data),
        told,
        Path(negatives) if negatives else None,
        reading.get('units'),
        str(band) if band else None,
    )


def announce(text: str) -> None:
    """Print once, however many processes run the command."""
    from mmorbit.progress import is_first_process

    if is_first_process():
        print(text, flush=True)
