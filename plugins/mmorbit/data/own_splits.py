"""The splits that a data folder states for itself."""

from dataclasses import replace
from pathlib import Path

from mmorbit.data.folder import Folder
from mmorbit.data.split_lists import SplitLists
from mmorbit.structures import Claim


def assign_own_splits(folder: Folder, claims: list[Claim]) -> list[Claim]:
    """Take each image's split from a list such as train.txt, or its label file, or its folder.

    An image in two splits comes back twice, for the leak check to deal with.
    """
    lists = SplitLists(folder)
    assigned: dict[tuple[Path, str], Claim] = {}
    for claim in claims:
        stated = claim.split or lists.split_by_folder(claim.image) or folder.split_of(claim.image)
        splits = lists.splits_of(claim.image) or {stated or folder.split_of(claim.source)}
        if splits == {''} and lists.name_training:
            folder.findings.warn('in no split', claim.image, 'no list names it; left out')
            continue
        for split in sorted(splits):
            first = assigned.setdefault((claim.image, split), replace(claim, split=split))
            if list(first.targets) != list(claim.targets):
                message = f'{first.source} and {claim.source} label it differently; keep one'
                folder.findings.error('labelled twice', claim.image, message)
    # A file of all the labels often lies beside the files of its splits.
    in_a_split = {image for image, split in assigned if split}
    kept = [claim for claim in assigned.values() if claim.split or claim.image not in in_a_split]
    if any(not claim.split for claim in kept):  # these may be the ones meant
        for file, message in lists.unfound:
            folder.findings.error('split not found', file, f'{message}; mend it or remove it')
    return kept
