"""Scores a model on a folder's held-out images after changes that it is not told about."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from course import record, score, survey_of
from PIL import Image

import mmorbit
from mmorbit.data.coco import write_coco

Change = Callable[[Image.Image], Image.Image]


def scaled(factor: float) -> Change:
    return lambda image: image.resize([round(factor * side) for side in image.size])


def gained(factor: float) -> Change:
    return lambda image: image.point(lambda grey: min(round(factor * grey), 255))


def speckled(looks: int) -> Change:
    rng = np.random.default_rng(0)

    def change(image: Image.Image) -> Image.Image:
        factors = np.sqrt(rng.gamma(looks, 1 / looks, image.size[::-1]))
        return Image.fromarray(np.rint(np.array(image) * factors).clip(0, 255).astype(np.uint8))

    return change


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path, help='a labelled folder of 8-bit pictures')
    parser.add_argument('--split', default='test')
    parser.add_argument('--also', type=Path, help='a list of images to score apart as well')
    options = parser.parse_args()

    changes = {
        'unchanged': gained(1),
        'half scale': scaled(0.5),
        'double scale': scaled(2),
        'half gain': gained(0.5),
        'double gain': gained(2),
        'speckle of 4 looks': speckled(4),
        'speckle of 1 look': speckled(1),
    }
    survey, detector = survey_of(options.data), mmorbit.Detector(options.model, score_thr=0.02)
    images = survey.split(options.split)
    with tempfile.TemporaryDirectory() as folder:
        write_coco(labels := Path(folder, 'labels.json'), images, survey.classes)
        for title, change in changes.items():
            found = []
            for image in images:
                changed = change(Image.open(image.file).convert('L'))
                back = np.divide((image.width, image.height) * 2, changed.size * 2)
                for one in detector(np.array(changed)):
                    found.append(record(image.file, one.label, one.score, one.box * back))
            line = '{}: AP {:.1f}, AP50 {:.1f}'.format(title, *score(labels, found))
            if options.also:
                scores = score(labels, found, options.also.read_text().split())
                line += '; {}: AP {:.1f}, AP50 {:.1f}'.format(options.also.stem, *scores)
            print(line, flush=True)


if __name__ == '__main__':
    main()
