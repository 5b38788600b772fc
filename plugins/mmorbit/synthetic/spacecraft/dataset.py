"""The built-in spacecraft sets in the user's cache."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import get_args

from mmorbit.errors import MMOrbitError
from mmorbit.output_folder import OutputFolder
from mmorbit.storage import cached_folder
from mmorbit.synthetic.spacecraft.classes import class_names, relabelled
from mmorbit.synthetic.spacecraft.sets import REVISION, Shoot, built_in, render_subjects
from mmorbit.synthetic.spacecraft.settings import WideSettings
from mmorbit.synthetic.spacecraft.splits import SplitBy, write_splits


def spacecraft_folder(
    count: int, shoot: Shoot, nasa_models: Path | None = None, model_views: int = 0
) -> Path:
    """The folder has both splits: `image_train.json`, `spacecraft_train.json` and so on."""
    paper, own = not isinstance(shoot.settings, WideSettings), []
    if nasa_models:
        from mmorbit.synthetic.spacecraft.own import find_models, nasa_parts

        own = [one.subject() for one in find_models([nasa_models], nasa_parts(), warnings.warn)]

    def write(folder: Path) -> None:
        by_craft, out, names = [], OutputFolder(folder), class_names([])
        for _, outcome in (
            *render_subjects(out, own, replace(shoot, views=model_views)),
            *render_subjects(out, built_in(count, paper), shoot),
        ):
            if isinstance(outcome, MMOrbitError):
                raise outcome
            by_craft.append(outcome if paper else [relabelled(one, names) for one in outcome])
        for split_by in get_args(SplitBy):
            write_splits(out, by_craft, split_by, f'{split_by}_')

    states = [(one.fingerprint, model_views) for one in own]
    return cached_folder('spacecraft', (REVISION, count, shoot, *states), write)
