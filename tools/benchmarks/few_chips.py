"""Trains sar_fast on a few chips of each MSTAR vehicle, and scores its last weights.

Then a share of the test chips is turned, shadows and all, as if the radar looked from another
side. Their boxes come from the turned masks.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from course import drawn, lay_out, survey_of
from PIL import Image

import mmorbit
from mmorbit.autoconfig.loading import USUAL_DEPRESSIONS
from mmorbit.data.coco import write_coco
from mmorbit.data.mstar_layout import Chip, find_chips
from mmorbit.io.chips import bounding_box, read_chip, read_vehicle_mask
from mmorbit.ops import motion
from mmorbit.structures import LabelledImage, Target

DEGREES = (0, 45, 90, 180, 270)
SIDE = 90  # the smallest chips fill this at any angle
EVERY = 4


def write_turned(chips: list[Chip], classes: Sequence[str], degrees: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    images = []
    for number, chip in enumerate(chips):
        assert chip.mask, f'{chip.path} has no mask'
        pixels = read_chip(chip.path)
        size = pixels.shape[::-1]
        matrix = motion.motion_matrix(size, degrees, (SIDE - np.array(size)) // 2, mirror=False)
        vehicle = read_vehicle_mask(chip.mask, pixels.shape).astype(np.uint8)
        box = bounding_box(motion.move_image(vehicle, matrix, nearest=True, size=(SIDE, SIDE)))
        turned = motion.move_image(pixels, matrix, size=(SIDE, SIDE))
        Image.fromarray(turned).save(folder / (file := f'{number}.png'))
        images.append(LabelledImage(file, SIDE, SIDE, (Target(chip.label, tuple(box)),)))
    write_coco(folder / 'labels.json', images, classes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('mstar', type=Path)
    parser.add_argument('--out', type=Path, required=True, help='a new folder')
    parser.add_argument('--per-class', type=int, default=10)
    parser.add_argument('--draw', type=int, default=0)
    parser.add_argument('--epochs', type=int, default=4, help='of 400 steps')
    options = parser.parse_args()

    survey, out = survey_of(options.mstar), options.out.absolute()
    few = drawn(survey.split('train'), options.per_class, options.draw)
    splits = {'train': few, 'val': survey.split('val'), 'test': survey.split('test')}
    lay_out(splits, survey.classes, out)
    run = mmorbit.train(
        'sar_fast',
        data=out / 'images',
        work_dir=out / 'run',
        epochs=options.epochs,
        cfg_options={
            'train_cfg.val_interval': options.epochs,  # so that no checkpoint is chosen
            'TargetMosaic.hard_negative_prob': 0.05,
        },
    )
    scores = mmorbit.test(run, batch_size=16).scores
    print(f'All test chips: AP50 {scores["AP50"]:.2f}, AP {scores["AP"]:.2f}', flush=True)
    chips = find_chips(options.mstar.absolute(), survey.classes, USUAL_DEPRESSIONS[1:])[::EVERY]
    for degrees in DEGREES:
        write_turned(chips, survey.classes, degrees, folder := out / f'turned/{degrees}')
        scores = mmorbit.test(
            run, data=folder, split='all', work_dir=out / f'{degrees}', batch_size=16
        ).scores
        print(f'Turned by {degrees}: AP50 {scores["AP50"]:.2f}, AP {scores["AP"]:.2f}', flush=True)


if __name__ == '__main__':
    main()
