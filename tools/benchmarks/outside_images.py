"""Pixel IoU of a spacecraft model on pictures with colour-coded part masks.

FOLDER has images/ and masks/ with the same file names. Solar panels are red and antennas blue, as
in the set of Dung, Chen and Chin (2021). A blended pixel counts where that colour is over half.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import mmorbit

CHANNELS = {'solar_wing': 0, 'antenna': 2}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model', type=Path)
    parser.add_argument('folder', type=Path)
    options = parser.parse_args()

    predict = mmorbit.Detector(options.model)
    counts: dict[str, list[tuple[int, int]]] = {name: [] for name in CHANNELS}
    for picture in sorted((options.folder / 'images').iterdir()):
        colours = np.asarray(Image.open(options.folder / 'masks' / picture.name).convert('RGB'))
        found = predict(picture)
        for name, channel in CHANNELS.items():
            true = colours[..., channel] > 127
            masks = [one.whole_mask(*true.shape) for one in found if one.label == name]
            drawn = np.any([np.zeros_like(true), *masks], axis=0)
            counts[name].append((int((drawn & true).sum()), int((drawn | true).sum())))
    for name, pairs in counts.items():
        both, either = np.array([pair for pair in pairs if pair[1]]).T
        print(
            f'{name}: IoU {both.sum() / either.sum():.3f} over all pixels; '
            f'{np.mean(both / either):.3f} as the mean of {len(both)} pictures'
        )


if __name__ == '__main__':
    main()
