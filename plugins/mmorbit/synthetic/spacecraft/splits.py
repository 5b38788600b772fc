"""Divides a rendered set into training, validation and test images."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mmorbit.data.coco import to_coco
from mmorbit.data.splits import VALIDATION_SHARE
from mmorbit.errors import MMOrbitError
from mmorbit.output_folder import OutputFolder
from mmorbit.structures import SPLITS, LabelledImage

SplitBy = Literal['image', 'spacecraft']
TEST_SHARE = 255 / 1288  # the paper's


def write_splits(
    out: OutputFolder,
    by_craft: Sequence[Sequence[LabelledImage]],
    split_by: SplitBy,
    prefix: str = '',
) -> dict[str, int]:
    """Write train.json, val.json and test.json, and return how many images each has."""
    images = [image for pictures in by_craft for image in pictures]
    units = by_craft if split_by == 'spacecraft' else [[image] for image in images]
    if len(units) < len(SPLITS):
        raise MMOrbitError(f'A split by {split_by} needs at least three of them. Render more.')
    tested = max(1, round(len(units) * TEST_SHARE))
    validated = max(1, round((len(units) - tested) * VALIDATION_SHARE))
    order = np.random.default_rng(0).permutation(len(units))
    test, val, train = np.split(order, [tested, tested + validated])
    classes = sorted({target.label for image in images for target in image.targets})
    counts = {}
    for split, numbers in zip(SPLITS, (train, val, test), strict=True):
        chosen = [image for number in sorted(numbers.tolist()) for image in units[number]]
        out.write_json(out.path / f'{prefix}{split}.json', to_coco(chosen, classes), indent=None)
        counts[split] = len(chosen)
    return counts
