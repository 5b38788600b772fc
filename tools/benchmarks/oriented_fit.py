"""Compares lengths, widths and axes with the rotated boxes of a folder's test images.

They are fitted within the labelled upright boxes, and taken from each model's matched detections.
"""

import argparse
from pathlib import Path

import numpy as np
from course import survey_of

import mmorbit
from mmorbit.inference.detections import Detection
from mmorbit.inference.measuring import measured
from mmorbit.inference.scene import Scene
from mmorbit.io.radiometry import Rule
from mmorbit.io.readers import open_product
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.rotated import corners_of_target, polygon_ious
from mmorbit.structures import Target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data', type=Path)
    parser.add_argument('models', nargs='*')
    parser.add_argument('--split', default='test')
    options = parser.parse_args()

    detectors = {name: mmorbit.Detector(name) for name in options.models}
    pairs: dict[str, list] = {name: [] for name in ('fit in the labelled box', *detectors)}
    for image in survey_of(options.data).split(options.split):
        with open_product(image.file) as product:
            scene = Scene(image.file, product, Preprocess(Rule()), None, None)
            boxes = [Detection('', 1, one.box) for one in image.targets]
            turned = [
                Detection('', 1, one.box, corners=tuple(corners_of_target(one)))
                for one in image.targets
            ]
            truths = measured(turned, scene)
            pairs['fit in the labelled box'] += zip(measured(boxes, scene), truths, strict=True)
        for name, detector in detectors.items():
            if found := detector(image.file):  # matched by upright boxes, whatever their angles
                ious = polygon_ious(_upright(found), _upright(truths))
                matched = np.flatnonzero(ious.max(axis=0) > 0.5)
                pairs[name] += [(found[ious[:, n].argmax()], truths[n]) for n in matched]

    for name, both in pairs.items():
        values = [[(one.length, one.width, one.axis) for one in pair] for pair in both]
        fits, labels = np.swapaxes(values, 0, 1)
        errors = fits[:, :2] / labels[:, :2] - 1
        bias, size = np.median(errors, axis=0), np.median(abs(errors), axis=0)
        turn = np.median(abs((fits[:, 2] - labels[:, 2] + 90) % 180 - 90))
        print(
            f'{name}, medians of {len(both)}: length {bias[0]:+.1%} (off by {size[0]:.1%}), '
            f'width {bias[1]:+.1%} (off by {size[1]:.1%}), axis off by {turn:.1f} degrees'
        )


def _upright(found: list[Detection]) -> list[np.ndarray]:
    return [corners_of_target(Target('', one.box)) for one in found]


if __name__ == '__main__':
    main()
