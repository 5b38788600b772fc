"""What becomes of images that no label speaks of: they may be empty, or not labelled yet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.naming import unpolarised
from mmorbit.io.naming import FILE_NUMBER
from mmorbit.structures import Claim

# One file lists all their images, whether or not anyone has looked at them.
LISTING_FORMATS = ('coco', 'cvat', 'geojson', 'shapefile', 'geopackage')
MAX_BACKGROUND_SHARE = 1 / 3


def settle_unlabelled(
    folder: Folder, claims: list[Claim], label_format: str, told: LabelOptions, negatives: set[Path]
) -> list[Claim]:
    """The claims, with one more for each image that is taken to have no targets."""
    if folder.findings.errors:
        return claims
    claims = _in_wanted_band(folder, claims) if told.band else claims
    claimed = {claim.image for claim in claims}
    beside = {claim.image.parent: claim for claim in claims}
    doubtful = []
    for image in folder.images:
        if image in claimed or image in negatives:
            continue
        files = folder.scene_files[image]
        if (used := next((file for file in files if file in claimed), files[0])) != image:
            folder.findings.warn('same scene', image, f'is of the scene of {used.name}; left out')
        elif image.parent in beside:
            doubtful.append(image)
        else:
            message = 'left out; pass images that have no targets with --negatives'
            folder.findings.warn('unlabelled image', image, message)

    if label_format in LISTING_FORMATS:
        claims = _of_listed(folder, claims, told.unlabelled)
    # Only in YOLO's format does an image without a file stand for one without targets.
    if told.unlabelled == 'skip' or (not told.unlabelled and label_format != 'yolo'):
        for image in doubtful:
            message = 'left out; if such images have no targets, pass --unlabelled empty'
            folder.findings.warn('unlabelled image', image, message)
        return claims
    many = len(doubtful) > max(1, MAX_BACKGROUND_SHARE * (len(claimed) + len(doubtful)))
    if not told.unlabelled and (many or _unfinished(claimed, doubtful)):
        message = (
            f'{len(doubtful)} images have no label file, as if labelling were unfinished. Pass '
            '--unlabelled skip to leave them out, or --unlabelled empty if they have no targets'
        )
        folder.findings.error('needs an option', doubtful[-1], message)
        return claims
    for image in doubtful:
        folder.findings.warn('no label file', image, 'kept as an image without targets')
    return claims + [Claim(image, image, split=beside[image.parent].split) for image in doubtful]


def _in_wanted_band(folder: Folder, claims: list[Claim]) -> list[Claim]:
    """A scene's labels hold for each of its polarisations. The wanted one's own come first."""
    claimed, moved = {claim.image for claim in claims}, []
    for claim in claims:
        files = folder.scene_files[claim.image]
        twins = [file for file in files if _grid_name(file) == _grid_name(claim.image)]
        if claim.image == next(file for file in twins if file in claimed):
            moved.append(replace(claim, image=twins[0]))
    return moved


def _grid_name(file: Path) -> tuple[Path, str]:
    """A scene's other forms, such as the complex one, have other pixels."""
    return file.parent, unpolarised(FILE_NUMBER.sub(r'\1', file.name.lower()))


def _of_listed(folder: Folder, claims: list[Claim], told: str | None) -> list[Claim]:
    labelled = {claim.image for claim in claims if claim.targets}
    empty = sorted({claim.image for claim in claims} - labelled)
    if told == 'skip':
        for image in empty:
            folder.findings.warn('unlabelled image', image, 'has no targets; left out')
        return [claim for claim in claims if claim.image in labelled]
    if not told and (first := _unfinished(labelled, empty)):
        message = 'and all after it have no targets; if not labelled yet, pass --unlabelled skip'
        folder.findings.warn('labels stop', first, message)
    return claims


def _unfinished(labelled: set[Path], others: Sequence[Path]) -> Path | None:
    """The first of `others` in a folder where they are several, and all come after the labelled."""

    def order(image: Path) -> str:
        return re.sub(r'\d+', lambda number: number[0].zfill(20), image.name)

    last: dict[Path, str] = {}
    for image in labelled if others else ():
        last[image.parent] = max(last.get(image.parent, ''), order(image))
    folders = defaultdict(list)
    for image in sorted(others, key=order):
        folders[image.parent].append(image)
    tails = (some for parent, some in folders.items() if some[1:] and parent in last)
    return next((some[0] for some in tails if order(some[0]) > last[some[0].parent]), None)
