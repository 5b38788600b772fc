"""K-fold splits that keep each scene on one side."""

import re
from dataclasses import replace

from mmorbit.data.probe import Probe
from mmorbit.data.validation import Group, groups_of
from mmorbit.errors import MMOrbitError
from mmorbit.structures import LabelledImage


def hold_out_fold(
    images: list[LabelledImage], probes: dict[str, Probe], negatives: set[str], fold: str
) -> list[LabelledImage]:
    """Divides all but the test images. The fold is for validation, or the test if there is none."""
    told = re.fullmatch(r'(\d+)/(\d+)', fold.strip())
    number, count = map(int, told.groups()) if told else (0, 0)
    if not 1 <= number <= count > 1:
        raise MMOrbitError(f'--fold is {fold}. Write the second of five folds as 2/5.')
    pool = [image for image in images if image.split != 'test' and image.file not in negatives]
    kinds: dict[bool, list[Group]] = {True: [], False: []}  # with targets, and without
    for group in groups_of(pool, probes, whole_scenes=True):
        kinds[any(image.targets for image in group)].append(group)
    if len(kinds[True]) < count:
        raise MMOrbitError(
            f'--fold asks for {count} folds, but there are {len(kinds[True])} labelled scene(s) '
            'to divide. Ask for fewer, or add scenes.'
        )
    folds: list[set[str]] = [set() for _ in range(count)]
    for groups in kinds.values():  # the largest first, and then by content, which no name upsets
        groups.sort(key=lambda group: (-len(group), min(probes[one.file].digest for one in group)))
        for group in groups:
            min(folds, key=len).update(image.file for image in group)
    role = 'val' if any(image.split == 'test' for image in images) else 'test'
    return [
        replace(image, split=role if image.file in folds[number - 1] else 'train')
        if image.split != 'test'
        else image
        for image in images
    ]
