"""Which scenes a user's files and folders hold, and what becomes of each file."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from mmorbit.data.folder import walk
from mmorbit.inference.sources import Source
from mmorbit.io.naming import polarisation_groups
from mmorbit.io.readers import IMAGE_SUFFIXES
from mmorbit.output_folder import OutputFolder

PICTURES, REVIEW, DATASET = 'pictures', 'review', 'dataset'
UNLISTED = '.done'  # marks results from before there was a ledger


class Outcome(NamedTuple):
    """`detail` is a count of detections, the input that this was merged with, or the cause."""

    input: Path
    outcome: Literal['read', 'merged', 'skipped', 'failed']
    detail: str


def find_sources(inputs: Sequence[Path], band: str | None) -> tuple[list[Source], list[Outcome]]:
    """Each scene once, and the outcome of every input that is none of them."""
    found: dict[str, Path] = {}
    others: list[Outcome] = []
    for given in inputs:
        paths = [given]
        if os.path.isdir(given) and given.suffix.upper() != '.SAFE':
            paths = list(dict.fromkeys(_scenes_under(given, others)))
            if not paths:
                others.append(Outcome(given, 'failed', f'{given} holds no images. Check the path.'))
        for path in paths:
            if (first := found.setdefault(os.path.realpath(path), path)) != path:
                others.append(Outcome(path, 'merged', f'the same file as {first}'))
    groups = polarisation_groups(found.values(), band)
    for chosen, *rest in groups:
        others += [Outcome(path, 'merged', f'another polarisation of {chosen}') for path in rest]
    return [Source(group[0], band) for group in groups], list(dict.fromkeys(others))


def _scenes_under(top: Path, others: list[Outcome]) -> Iterator[Path]:
    def pass_over(path: Path, cause: str | OSError) -> None:
        others.append(Outcome(path, 'skipped' if isinstance(cause, str) else 'failed', str(cause)))

    ledger_of = cache(OutputFolder)

    def is_result(file: Path) -> bool:
        holder = file.absolute().parent
        kind, out = holder.name, holder.parent
        if kind == DATASET and not holder.samefile(top):  # naming it is taken as meant
            return ledger_of(out).wrote(file) or (file.is_symlink() and (out / UNLISTED).is_dir())
        if kind in (PICTURES, REVIEW, 'detections') and file.suffix == '.jpg':
            return ledger_of(out).wrote(file) or (out / UNLISTED / f'{file.stem}.json').exists()
        return False

    for file in walk(top, pass_over):
        suffix = file.suffix.lower()
        if products := [folder for folder in file.parents if folder.suffix.upper() == '.SAFE']:
            yield products[0]
        elif suffix not in IMAGE_SUFFIXES and (suffix, file.name[:2].upper()) != ('.zip', 'S1'):
            pass_over(file, 'not named as an image or a Sentinel-1 product')
        elif is_result(file):
            pass_over(file, 'written by mmorbit')
        else:
            yield file
