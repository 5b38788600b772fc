"""Times a mask model against stock float32 Mask R-CNN R50, from picture file to masks.

Stock is timed at its fastest: it is set to detect nothing, so its mask head never runs.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mmdet.apis import inference_detector, init_detector
from mmengine.device import get_device

import mmorbit
from mmorbit.autoconfig.loading import load_config

WARM_UP = 3


def seconds_each(predict: Callable[[str], object], pictures: list[Path]) -> np.ndarray:
    """By the clock, and of the processor."""
    ends = [(time.perf_counter(), time.process_time())]
    for picture in pictures[:1] * WARM_UP + pictures:
        predict(str(picture))
        ends.append((time.perf_counter(), time.process_time()))
    return np.diff(ends, axis=0)[WARM_UP:].mean(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model', type=Path)
    parser.add_argument('pictures', type=Path, nargs='+')
    options = parser.parse_args()

    config = load_config('mask_rcnn_spacecraft', {'model.test_cfg.rcnn.score_thr': 1.0}, '.')
    model = init_detector(config, palette='random', device=get_device())
    stock = seconds_each(lambda picture: inference_detector(model, picture), options.pictures)
    ours = seconds_each(mmorbit.Detector(options.model), options.pictures)
    for kind, slow, fast in zip(('Clock', 'CPU'), 1000 * stock, 1000 * ours, strict=True):
        print(f'{kind}: stock {slow:.0f} ms a picture, ours {fast:.0f}. {slow / fast:.1f}x')


if __name__ == '__main__':
    main()
