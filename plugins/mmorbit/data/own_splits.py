"""The splits that a data folder states for itself."""

from dataclasses import replace
from pathlib import Path

from mmorbit.data.files import read_lines
from mmorbit.data.folder import Folder, split_named
from mmorbit.structures import Claim

LIST_NAMES = ('trainval', 'train', 'val', 'valid', 'validation', 'test')


def assign_own_splits(folder: Folder, claims: list[Claim]) -> list[Claim]:
    """Take each image's split from a list such as train.txt, or its label file, or its folder.

    An image in two splits comes back twice, for the leak check to deal with.
    """
    listed = _read_lists(folder)
    lists_training = any('train' in splits for splits in listed.values())
    assigned: dict[tuple[Path, str], Claim] = {}
    for claim in claims:
        stated = claim.split or folder.split_of(claim.image) or folder.split_of(claim.source)
        if lists_training and not stated and claim.image not in listed:
            folder.findings.warn('in no split', claim.image, 'no list names it; left out')
            continue
        for split in sorted(listed.get(claim.image, [stated])):
            first = assigned.setdefault((claim.image, split), replace(claim, split=split))
            if list(first.targets) != list(claim.targets):
                message = f'{first.source} and {claim.source} label it differently; keep one'
                folder.findings.error('labelled twice', claim.image, message)
    # A file of all the labels often lies beside the files of its splits.
    in_a_split = {image for image, split in assigned if split}
    return [claim for claim in assigned.values() if claim.split or claim.image not in in_a_split]


def _read_lists(folder: Folder) -> dict[Path, set[str]]:
    lists = [path for path in folder.with_suffix('.txt') if path.stem.lower() in LIST_NAMES]
    # Pascal VOC keeps lists for its other tasks beside Main.
    lists = [path for path in lists if path.parent.name == 'Main'] or lists
    listed: dict[Path, set[str]] = {}
    for path in sorted(lists, key=lambda path: path.stem.lower() == 'trainval'):
        if folder.matches(path, path.stem):
            continue  # the labels of an image called test.jpg
        with folder.findings.reading(path):
            split = split_named(path.stem)
            for _, name in read_lines(path):
                image = folder.image_for(path, name, split=split)
                if image and (
                    path.stem.lower() != 'trainval' or 'val' not in listed.get(image, ())
                ):
                    listed.setdefault(image, set()).add(split)
    return listed
