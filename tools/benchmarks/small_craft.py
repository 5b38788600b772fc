"""How well a model outlines rendered craft that are 150 px long, in frames of 4,000 px."""

import argparse
import time
from pathlib import Path

import numpy as np

import mmorbit
from mmorbit.synthetic.spacecraft.designs.varied import design_varied
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.settings import WideSettings

SIDE, LENGTH = 4000, 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('--count', type=int, default=12)
    parser.add_argument('--frames', type=Path, default='work_dirs/small_craft')
    options = parser.parse_args()
    options.frames.mkdir(parents=True, exist_ok=True)
    detector, settings = mmorbit.Detector(options.model), WideSettings(SIDE, (LENGTH / SIDE,) * 2)
    detector.load()
    for seed in range(options.count):
        file, rng = options.frames / f'{seed}.jpg', np.random.default_rng([4000, seed])
        if not (truth := file.with_suffix('.npz')).exists():
            taken = next(photograph(design_varied(rng), 1, settings, rng))
            taken.picture.save(file, quality=95)
            np.savez_compressed(truth, craft=taken.depth > 0)
        started, true = time.process_time(), np.load(truth)['craft']
        found, drawn = detector(file), np.zeros_like(true)
        seconds = time.process_time() - started
        for one in found:
            drawn |= one.whole_mask(SIDE, SIDE)
        iou = (true & drawn).sum() / (true | drawn).sum()
        print(f'{file}: {len(found)} part(s), IoU {iou:.2f} for the craft, {seconds:.1f} CPU s')


if __name__ == '__main__':
    main()
