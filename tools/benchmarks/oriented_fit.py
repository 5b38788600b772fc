"""Compares the length, width and axis fitted within SSDD's boxes with its rotated boxes."""

import argparse
from pathlib import Path

import numpy as np
from defusedxml import ElementTree

from mmorbit.inference.detections import Detection
from mmorbit.inference.measuring import measured
from mmorbit.inference.scene import Scene
from mmorbit.io.radiometry import Rule
from mmorbit.io.readers import open_product
from mmorbit.model_file.preprocess import Preprocess

SAR_MODEL = Preprocess(Rule())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('ssdd', type=Path)
    parser.add_argument('--split', default='test')
    options = parser.parse_args()

    truths, fits, boxes = [], [], []
    for name in (options.ssdd / f'ImageSets/Main/{options.split}.txt').read_text().split():
        with open_product(options.ssdd / f'JPEGImages/{name}.jpg') as product:
            scene = Scene(name, product, SAR_MODEL, None, None)
            for ship in ElementTree.parse(options.ssdd / f'Annotations/{name}.xml').iter('object'):
                x1, y1, x2, y2 = (
                    float(ship.findtext(f'bndbox/{key}'))
                    for key in ('xmin', 'ymin', 'xmax', 'ymax')
                )
                corners = [[ship.findtext(f'*/{axis}{n}') for axis in 'xy'] for n in (1, 2, 3)]
                across, along = sorted(
                    np.diff(np.array(corners, float), axis=0), key=lambda s: s @ s
                )
                axis = np.degrees(np.arctan2(along[0], -along[1]))
                truths.append((np.hypot(*along), np.hypot(*across), axis))
                (fit,) = measured([Detection('ship', 1, (x1, y1, x2, y2))], scene)
                fits.append((fit.length, fit.width, fit.axis))
                sides = sorted([x2 - x1, y2 - y1], reverse=True)
                boxes.append((*sides, 90 * (x2 - x1 > y2 - y1)))

    truth = np.array(truths)
    print(f'Medians over {len(truth)} ships')
    for method, values in (('box', np.array(boxes)), ('oriented fit', np.array(fits))):
        errors = values[:, :2] / truth[:, :2] - 1
        bias, size = np.median(errors, axis=0), np.median(abs(errors), axis=0)
        turn = np.median(abs((values[:, 2] - truth[:, 2] + 90) % 180 - 90))
        print(
            f'{method}: length {bias[0]:+.1%} (off by {size[0]:.1%}), width {bias[1]:+.1%} '
            f'(off by {size[1]:.1%}), axis off by {turn:.1f} degrees'
        )


if __name__ == '__main__':
    main()
