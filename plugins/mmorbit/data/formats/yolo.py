"""YOLO text: a class number, then a box or a polygon in fractions of the image."""

import functools
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from mmorbit.data.files import read_bytes, read_lines
from mmorbit.data.folder import Folder, LabelOptions, folded
from mmorbit.structures import SPLITS, Claim, Target, numbers

NAME_LISTS = ('classes.txt', 'obj.names', 'classes.names', '_darknet.labels', 'labels.txt')
LARGEST_FRACTION = 2  # boxes may overhang, but more than this means pixels


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    namings, places = _read_settings(folder)
    if not namings:
        message = 'no data.yaml or classes.txt; classes are named by number'
        folder.findings.warn('unnamed classes', folder.root, message)

    @functools.cache
    def names_for(directory: Path) -> dict[int, str] | None:
        """Each folder may have its own list, in its own order."""
        nearest = next((p for p in (directory, *directory.parents) if p in namings), None)
        return namings[nearest] if nearest else next(iter(namings.values()), None)

    for path in files:
        with folder.findings.reading(path):
            targets = []
            for number, line in read_lines(path):
                with folder.findings.reading(path, f'line {number}'):
                    targets.append(_target(line, names_for(path.parent)))
            if image := folder.image_for(path, path.stem):
                inside = f'/{"/".join(folder.folders_of(image))}/'
                split = next((split for place, split in places if place in inside), '')
                yield Claim(path, image, targets, relative=True, split=split)


def _target(line: str, names: dict[int, str] | None) -> Target:
    index, *values = numbers(line.split())
    if not index.is_integer() or index < 0 or (names and index not in names):
        raise ValueError(f'class {index:g} is not in the list of names')
    label = names[int(index)] if names else str(int(index))
    if len(values) != 4 and (len(values) < 6 or len(values) % 2):
        raise ValueError(f'{len(values)} coordinates make neither a box nor a polygon')
    if max(map(abs, values)) > LARGEST_FRACTION:
        raise ValueError('coordinates must be fractions of the image, and these look like pixels')
    if len(values) > 4:
        return Target.outlined(label, [values])
    x, y, width, height = values
    return Target(label, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def _read_settings(folder: Folder) -> tuple[dict[Path, dict[int, str]], list[tuple[str, str]]]:
    """The class names by the folder that lists them, and the splits' folders, deepest first."""
    namings = {}
    places: list[tuple[str, str]] = []
    for path in folder.files:
        if path.name.lower() in NAME_LISTS:
            with folder.findings.reading(path):
                namings[path.parent] = dict(enumerate(line for _, line in read_lines(path)))
    for path in folder.with_suffix('.yaml', '.yml'):
        with folder.findings.reading(path):
            settings = _read_yaml(path)
            if isinstance(settings, dict) and (names := settings.get('names')):
                listed = names.items() if isinstance(names, dict) else enumerate(names)
                namings[path.parent] = {int(index): str(name) for index, name in listed}
                places += _split_folders(settings)
    return namings, sorted(places, key=lambda place: -len(place[0]))


def _read_yaml(path: Path) -> Any:
    try:
        # The base loader keeps names such as `no` and `007` as text.
        return yaml.load(read_bytes(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(' '.join(str(error).split())) from error


def _split_folders(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for split in SPLITS:
        entries = settings.get(split) or []
        for entry in [entries] if isinstance(entries, str) else entries:
            parts = [part for part in PureWindowsPath(entry).parts if part != '..']
            yield folded(f'/{"/".join(parts)}/'), split
