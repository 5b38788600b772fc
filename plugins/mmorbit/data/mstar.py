"""Turns MSTAR chips into a COCO folder in which neither size nor position tells the class."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from mmorbit.data.coco import write_coco
from mmorbit.data.mstar_layout import Chip, find_chips
from mmorbit.data.splits import choose_validation
from mmorbit.errors import MMOrbitError
from mmorbit.io.chips import bounding_box, find_vehicle, read_chip, read_vehicle_mask
from mmorbit.ops.outlines import rings_of_shape, shape_of_mask
from mmorbit.storage import cached_folder, fingerprint
from mmorbit.structures import LabelledImage, Target

REVISION = 3  # raise it whenever the same chips would give a different folder
LARGEST_SIDE = 160
SMALLEST_SIDE = 80
WINDOW_SHARE = 0.8  # the training pipeline's RandomCrop takes the same share


def mstar_folder(
    root: Path, classes: Sequence[str], train_depression: int, test_depression: int
) -> Path:
    """Return the cached folder with train.json, val.json and test.json, writing it if needed."""
    if train_depression == test_depression:
        raise MMOrbitError('Training and test chips are the same. Give them different angles.')
    chips = find_chips(root.absolute(), classes, (train_depression, test_depression))
    stamps = [fingerprint(path) for chip in chips for path in (chip.path, chip.mask) if path]
    recipe = (REVISION, tuple(classes), train_depression, chips, stamps)
    return cached_folder(
        'mstar', recipe, lambda folder: _write(folder, chips, classes, train_depression)
    )


def vehicle_mask(chip: Chip, pixels: np.ndarray) -> np.ndarray:
    return read_vehicle_mask(chip.mask, pixels.shape) if chip.mask else find_vehicle(pixels)


def _write(folder: Path, chips: list[Chip], classes: Sequence[str], train_depression: int) -> None:
    images = {chip: read_chip(chip.path) for chip in chips}
    smallest = min(chips, key=lambda chip: min(images[chip].shape))
    side = min(LARGEST_SIDE, *images[smallest].shape)
    if side < SMALLEST_SIDE:
        raise MMOrbitError(
            f'{smallest.path} is {side} pixels across; chips need {SMALLEST_SIDE} or more. '
            'Replace or remove the file.'
        )
    training = [chip for chip in chips if chip.depression == train_depression]
    held_out = choose_validation([chip.label for chip in training])
    splits = {
        'train': [chip for index, chip in enumerate(training) if index not in held_out],
        'val': [training[index] for index in sorted(held_out)],
        'test': [chip for chip in chips if chip.depression != train_depression],
    }
    rng = np.random.default_rng(0)
    for split, members in splits.items():
        (folder / split).mkdir()
        # Training chips stay whole, so that the pipeline can cut a new window each time.
        window = side if split == 'train' else round(side * WINDOW_SHARE)
        records = []
        for number, chip in enumerate(members):
            pixels = images[chip]
            margin = (np.array(pixels.shape[::-1]) - side) // 2
            x, y = margin + rng.integers(0, side - window, 2, endpoint=True)
            vehicle = vehicle_mask(chip, pixels)
            x1, y1, x2, y2 = np.clip(bounding_box(vehicle) - (x, y, x, y), 0, window)
            if x1 == x2 or y1 == y2:
                raise MMOrbitError(f'{chip.path} has no vehicle near its centre. Remove the file.')
            file = f'{split}/{number:04}_{chip.path.stem}.png'
            Image.fromarray(pixels[y : y + window, x : x + window]).save(folder / file)
            # With an outline, a box stays tight when its chip is turned.
            hull = shape_of_mask(vehicle[y : y + window, x : x + window]).convex_hull
            outline = tuple(tuple(ring.tolist()) for ring in rings_of_shape(hull))
            target = Target(chip.label, (x1, y1, x2, y2), outline)
            records.append(LabelledImage(file, window, window, (target,)))
        write_coco(folder / f'{split}.json', records, classes)
