"""What several functions take."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from mmorbit.errors import MMOrbitError

if TYPE_CHECKING:
    from mmorbit.data.index import DataSource

type AnyPath = str | PathLike[str]
type Folders = AnyPath | Sequence[AnyPath]
type Say = Callable[[str], None]
CHOICES = {
    'labels': (
        'coco', 'voc', 'cvat', 'yolo', 'labelme', 'dota', 'masks',
        'geojson', 'shapefile', 'geopackage',
    ),
    'unlabelled': ('skip', 'empty'),
    'mask_ids': ('class', 'instance'),
    'units': ('amplitude', 'intensity', 'decibels', 'optical'),
}  # fmt: skip


class Reading(TypedDict, total=False):
    """What a data folder may not tell by itself; docs/own-data.md explains each."""

    negatives: AnyPath | None
    labels: str | None
    mask_ids: str | None
    class_field: str | None
    unlabelled: str | None
    units: str | None
    band: str | int | None
    fold: str | None


def paths_of(given: Folders | None) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | PathLike) else given or ()))


def source_of(data: Folders | None, reading: Reading) -> DataSource | None:
    from mmorbit.data.decisions import as_folder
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
    root, *others = map(as_folder, paths_of(data))
    negatives, band = reading.get('negatives'), str(reading.get('band') or '') or None
    told = LabelOptions(
        reading.get('labels'),
        reading.get('mask_ids'),
        reading.get('class_field'),
        reading.get('unlabelled'),
        band,
        reading.get('fold'),
    )
    extra = Path(negatives) if negatives else None
    return DataSource(root, told, extra, reading.get('units'), band, tuple(others))


def announce(text: str) -> None:
    """Print once, however many processes run the command."""
    from mmorbit.progress import is_first_process

    if is_first_process():
        print(text, flush=True)
