"""Which scenes a user's files and folders hold, and what becomes of each file."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from mmorbit.data.folder import walk
from mmorbit.errors import MMOrbitError
from mmorbit.inference.sources import Source
from mmorbit.io.naming import acquisitions, has_makers_name, is_side_product, product_name
from mmorbit.io.readers import IMAGE_SUFFIXES, sentinel1
from mmorbit.io.video import VIDEO_SUFFIXES
from mmorbit.output_folder import OutputFolder

PICTURES, REVIEW, DATASET, MASKS, VIDEOS = 'pictures', 'review', 'dataset', 'masks', 'videos'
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
        if given.suffix == '.data' and os.path.isfile(given.with_suffix('.dim')):
            paths = [given.with_suffix('.dim')]
        elif os.path.isdir(given) and not sentinel1.is_product(given):
            paths = list(dict.fromkeys(_scenes_under(given, others)))
            if not paths:
                others.append(Outcome(given, 'failed', f'{given} holds no images. Check the path.'))
        for path in paths:
            if (first := found.setdefault(os.path.realpath(path), path)) != path:
                others.append(Outcome(path, 'merged', f'the same file as {first}'))
    zips = _unpacked_zips(found.values())
    others += [Outcome(path, 'merged', f'the zip of {twin}') for path, twin in zips.items()]
    groups = acquisitions((path for path in found.values() if path not in zips), band)
    for chosen, *rest in groups:
        others += [Outcome(path, 'merged', f'the same acquisition as {chosen}') for path in rest]
    return [Source(group[0], band) for group in groups], list(dict.fromkeys(others))


def as_sequences(sources: Sequence[Source]) -> list[Source]:
    """Pictures of one folder whose names differ only in their last number become one clip."""
    clips = [source for source in sources if source.is_clip]
    numbered: dict[tuple[Path, str], list[tuple[int, Path]]] = {}
    for path in (source.path for source in sources if not source.is_clip):
        if not (name := re.fullmatch(r'(.*?)(\d+)(\D*)', path.stem)):
            raise MMOrbitError(f'{path} has no frame number in its name. Leave it out.')
        numbered.setdefault((path.parent, f'{name[1]}{name[3]}'), []).append((int(name[2]), path))
    for (folder, stem), frames in numbered.items():
        title = stem.strip(' _-.') or folder.resolve().name
        clips.append(
            Source(folder / f'{title}.*', frames=tuple(path for _, path in sorted(frames)))
        )
    return clips


def _unpacked_zips(paths: Collection[Path]) -> dict[Path, Path]:
    """Each zip whose product is among `paths` too, and where."""
    zips = [path for path in paths if path.suffix.lower() == '.zip']
    unpacked: dict[str, Path] = {}
    for path in paths if zips else ():
        if path.suffix.lower() != '.zip' and (has_makers_name(path) or path.is_dir()):
            whole = path.absolute()
            unpacked.setdefault(product_name(whole), path)
            if path.is_file() and not is_side_product(path):
                unpacked.setdefault(product_name(whole.parent), path)
    return {path: twin for path in zips if (twin := unpacked.get(product_name(path)))}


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
        outs = (folder.parent for folder in holder.parents if folder.name == MASKS)
        return any(ledger_of(out).wrote(file) for out in outs)

    @cache
    def product_holding(folder: Path) -> Path | None:
        for one in (folder, *folder.parents):
            if one.suffix.upper() == '.SAFE':
                return one
            if one.suffix == '.data' and one.with_suffix('.dim').is_file():
                return one.with_suffix('.dim')
            if one.name in sentinel1.FOLDERS and sentinel1.is_product(one.parent):
                return one.parent
        return None

    for file in walk(top, pass_over):
        if product := product_holding(file.parent):
            yield product
        elif file.suffix.lower() in VIDEO_SUFFIXES:
            pass_over(file, 'a video; name the file to read it')
        elif not _may_be_scene(file):
            pass_over(file, 'not named as an image or a radar product')
        elif is_side_product(file):
            pass_over(file, 'a preview or a side product; name the file to read it')
        elif is_result(file):
            pass_over(file, 'written by mmorbit')
        else:
            yield file


def _may_be_scene(file: Path) -> bool:
    if file.suffix.lower() == '.zip':
        return file.name.upper().startswith(('S1', 'ICEYE_')) or has_makers_name(file)
    # SPOT's own kind of DIMAP describes a TIFF beside it.
    return file.suffix.lower() in IMAGE_SUFFIXES and file.name.upper() != 'METADATA.DIM'
