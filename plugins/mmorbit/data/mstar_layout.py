"""Finds MSTAR chips and masks in folders named by depression angle and class, at any depth."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmorbit.data.folder import walk
from mmorbit.errors import MMOrbitError
from mmorbit.io import phoenix
from mmorbit.io.phoenix import is_phoenix_name
from mmorbit.io.readers import IMAGE_SUFFIXES

DEPRESSION = re.compile(r'(?<!\d)(\d\d)[ _-]?(?:deg|°)|^(\d\d)$', re.IGNORECASE)
VEHICLES = ('2S1', 'BMP2', 'BRDM2', 'BTR60', 'BTR70', 'D7', 'T62', 'T72', 'ZIL131', 'ZSU234')
MASK_FOLDERS = ('mask', 'masks')


@dataclass(frozen=True)
class Chip:
    path: Path
    label: str
    depression: int
    mask: Path | None


def find_chips(root: Path, classes: Sequence[str], depressions: Sequence[int]) -> list[Chip]:
    """Return the wanted chips in a fixed order, or say which class and angle have none."""
    if not root.is_dir():
        raise MMOrbitError(f'No folder at {root}. Pass the MSTAR folder with --data.')
    files = list(chip_files(walk(root)))
    if root.name.lower() == 'chips':
        files += [file for name in MASK_FOLDERS for file in chip_files(walk(root.parent / name))]

    chips: dict[tuple[int, str, str], Path] = {}
    masks: dict[tuple[int, str, str], Path] = {}
    for path in files:
        folders = path.relative_to(root.parent).parts[:-1]
        label, depth = _class_folder(folders, classes)
        if not label or (depression := _depression(path, folders)) not in depressions:
            continue
        name = '/'.join([*folders[depth + 1 :], path.name if is_phoenix_name(path) else path.stem])
        found = masks if any(folder.lower() in MASK_FOLDERS for folder in folders) else chips
        other = found.setdefault((depression, label, name), path)
        if is_phoenix_name(path) != is_phoenix_name(other):
            found[depression, label, name] = path if is_phoenix_name(path) else other
        elif other != path:
            raise MMOrbitError(f'{other} and {path} name the same chip. Keep one under {root}.')

    # The discs have a JPEG beside each Phoenix file: HB14931.JPG for HB14931.000.
    for (depression, label, name), path in list(chips.items()):
        if is_phoenix_name(path):
            chips.pop((depression, label, name.removesuffix(path.suffix)), None)

    for depression in depressions:
        for label in classes:
            if not any(key[:2] == (depression, label) for key in chips):
                raise MMOrbitError(
                    f'No {label} chips at {depression} degrees under {root}. '
                    f'Put them in a folder such as {depression}_DEG/{label}.'
                )
    return [Chip(path, key[1], key[0], masks.get(key)) for key, path in sorted(chips.items())]


def looks_like_mstar(root: Path, files: Iterable[Path]) -> bool:
    return bool(vehicles_under(root, files))


def vehicles_under(root: Path, files: Iterable[Path]) -> list[str]:
    examples, found = {path.parent: path for path in files}, set()
    for directory, example in examples.items():
        folders = directory.relative_to(root.parent).parts
        has_angle = is_phoenix_name(example) or any(map(DEPRESSION.search, folders))
        if has_angle:
            found.add(_class_folder(folders, VEHICLES)[0])
    return [name for name in VEHICLES if name in found]


def chip_files(files: Iterable[Path]) -> Iterator[Path]:
    return (p for p in files if is_phoenix_name(p) or p.suffix.lower() in IMAGE_SUFFIXES)


def _class_folder(folders: Sequence[str], classes: Sequence[str]) -> tuple[str, int]:
    """BTR_60, btr-60 and BTR60(SN_k10yt7532) all name one class."""
    for depth, folder in enumerate(folders):
        spelling = re.sub(r'[\W_]', '', folder).upper()
        for label in classes:
            if re.fullmatch(re.sub(r'[\W_]', '', label).upper() + r'(SN.*)?', spelling):
                return label, depth
    return '', 0


def _depression(path: Path, folders: Sequence[str]) -> int:
    for folder in reversed(folders):
        if match := DEPRESSION.search(folder):
            return int(match[1] or match[2])
    if is_phoenix_name(path) and (angle := phoenix.read_header(path).get('DesiredDepression')):
        return round(float(angle))
    return 0
