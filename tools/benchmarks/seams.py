"""Scores a paved scene whole and in windows, shifted against the network's cells and the grid."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from course import record
from paving import HOLDS_SSDD_ONCE, pave, scene_scores

import mmorbit
from mmorbit.inference.detections import detections_of

SHIFTS = ((0, 0), (320, 640), (416, 96), (333, 517), (901, 54))  # sar_fast's cells are of 32 px


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model', help='of sar_fast, which takes any size')
    parser.add_argument('data', type=Path)
    options = parser.parse_args()

    detector = mmorbit.Detector(options.model, score_thr=0.1)
    with tempfile.TemporaryDirectory() as folder:
        labels = pave(path := Path(folder, 'scene.tif'), options.data, *HOLDS_SSDD_ONCE, 'uint16')
        with detector.open(path, 'The scene') as scene:
            stored, pixels = scene.product.read(), scene.read(scene.extent)
    for x, y in SHIFTS:
        margins = ((y, 0), (x, 0), (0, 0))
        whole = detector.backend(shifted := np.pad(pixels, margins), shifted.shape[:2])
        untiled, shift = detections_of(whole, detector.classes), (x, y, x, y)
        for title, seen in (('untiled', untiled), ('tiled', detector(np.pad(stored, margins)))):
            found = [record('', one.label, one.score, np.subtract(one.box, shift)) for one in seen]
            print(f'{title}, shifted by {x} and {y}:', scene_scores(labels, found), flush=True)


if __name__ == '__main__':
    main()
