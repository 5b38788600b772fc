"""Compares the boxes found in MSTAR chips with those of their masks."""

import argparse
from pathlib import Path

import numpy as np
import shapely

from mmorbit.data.mstar import vehicle_mask
from mmorbit.data.mstar_layout import VEHICLES, Chip, find_chips
from mmorbit.io.chips import bounding_box, find_vehicle, read_chip

PAPER_CLASSES = ('2S1', 'D7', 'T62')


def agreement(chip: Chip) -> float:
    pixels = read_chip(chip.path)
    found = shapely.box(*bounding_box(find_vehicle(pixels)))
    masked = shapely.box(*bounding_box(vehicle_mask(chip, pixels)))
    return found.intersection(masked).area / found.union(masked).area


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path, help='MSTAR chips with their masks')
    parser.add_argument('--depression', type=int, default=17)
    options = parser.parse_args()
    chips = find_chips(options.folder, VEHICLES, [options.depression])
    overlap = {chip: agreement(chip) for chip in chips if chip.mask}
    for group in (*zip(PAPER_CLASSES), PAPER_CLASSES, VEHICLES):
        ious = np.array([iou for chip, iou in overlap.items() if chip.label in group])
        print(
            f'{", ".join(group)}: {len(ious)} chips, mean IoU {ious.mean():.2f}, '
            f'{np.mean(ious >= 0.5):.1%} at 0.5 or more'
        )


if __name__ == '__main__':
    main()
