"""The built-in spacecraft set in the user's cache."""

from pathlib import Path
from typing import get_args

from mmorbit.errors import MMOrbitError
from mmorbit.output_folder import OutputFolder
from mmorbit.storage import cached_folder
from mmorbit.synthetic.spacecraft.sets import REVISION, Shoot, built_in, render_subjects
from mmorbit.synthetic.spacecraft.splits import SplitBy, write_splits


def spacecraft_folder(count: int, shoot: Shoot) -> Path:
    """The folder has both splits: `image_train.json`, `spacecraft_train.json` and so on."""

    def write(folder: Path) -> None:
        by_craft, out = [], OutputFolder(folder)
        for _, outcome in render_subjects(out, built_in(count), shoot):
            if isinstance(outcome, MMOrbitError):
                raise outcome
            by_craft.append(outcome)
        for split_by in get_args(SplitBy):
            write_splits(out, by_craft, split_by, f'{split_by}_')

    return cached_folder('spacecraft', (REVISION, count, shoot), write)
