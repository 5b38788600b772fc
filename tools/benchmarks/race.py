"""Trains sar_fast and its peers for set times on the same images, and scores their last weights.

An entrant is sar_fast, gfl (stock mmdet) or yolo (Ultralytics), with its minutes: yolo=30.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from course import drawn, lay_out, record, score, survey_of

import mmorbit
from mmorbit.ops.tiling import longer_side
from mmorbit.structures import SPLITS

MMORBIT = (sys.executable, '-m', 'mmorbit')
NO_CHOICE_OF_CHECKPOINT = 'train_cfg.val_interval=1000000'
MIN_YOLO_SIZE = 160
Found = list[dict[str, Any]]


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)


def sar_fast(options: argparse.Namespace, course: Path, work: Path, minutes: float) -> Found:
    start = ('--from', options.start) if options.start else ()
    rotated = ['--rotated'] * options.rotated
    run(
        *(*MMORBIT, 'train', 'sar_fast', '--data', course / 'images', '--work-dir', work, *start),
        *rotated,
        *('--max-minutes', minutes, '--cfg-options', NO_CHOICE_OF_CHECKPOINT, *options.cfg_options),
    )
    detector = mmorbit.Detector(work, score_thr=0.02)
    return [
        record(file, one.label, one.score, one.box, one.corners)
        for file in (course / 'images/test').iterdir()
        for one in detector(file)
    ]


def gfl(options: argparse.Namespace, course: Path, work: Path, minutes: float) -> Found:
    from mmdet.apis import inference_detector, init_detector

    settings = [f'model.bbox_head.num_classes={len(options.classes)}', NO_CHOICE_OF_CHECKPOINT]
    crop = [min(most, -(-options.sides['train'] // 32) * 32) for most in (384, 320)]
    settings += [f'train_dataloader.dataset.pipeline.3.crop_size={tuple(crop)}']
    for split in SPLITS:
        settings += [
            f'{split}_dataloader.dataset.data_root={course / "images"}',
            f'{split}_dataloader.dataset.metainfo.classes=[{",".join(map(repr, options.classes))}]',
        ]
    run(
        *(*MMORBIT, 'train', 'gfl_r18', '--work-dir', work, '--max-minutes', minutes),
        *('--cfg-options', *settings, *options.cfg_options),
    )
    model = init_detector(work / 'run_config.py', str(work / 'best.pth'), 'random', 'cpu')
    return [
        record(file, options.classes[one.labels], one.scores, one.bboxes[0])
        for file in (course / 'images/test').iterdir()
        for one in inference_detector(model, str(file)).pred_instances
    ]


def yolo(options: argparse.Namespace, course: Path, work: Path, minutes: float) -> Found:
    """It resizes each image to a size, so the test size is set to keep the training's scale."""
    scale = max(MIN_YOLO_SIZE / options.sides['train'], 1)
    sizes = (32 * round(scale * options.sides[split] / 32) for split in ('train', 'test'))
    script = Path(__file__).parent / 'peers/yolo.py'
    start = options.yolo_start or f'yolo26n{"-obb" * options.rotated}.yaml'
    run(options.yolo_python, script, course, work, start, minutes, *sizes)
    return [record(*row) for row in json.loads((work / 'detections.json').read_bytes())]


ENTRANTS = {'sar_fast': sar_fast, 'gfl': gfl, 'yolo': yolo}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data', type=Path)
    parser.add_argument('entrants', nargs='+', metavar='NAME=MINUTES')
    parser.add_argument('--out', type=Path, required=True, help='a new folder')
    parser.add_argument('--per-class', type=int, help='train on this many images of each class')
    parser.add_argument('--draw', type=int, default=0, help='the seed for --per-class')
    parser.add_argument('--also', type=Path, help='a list of test images to score apart as well')
    parser.add_argument('--from', dest='start', help="sar_fast's start, in place of its own")
    parser.add_argument('--yolo-python', default=sys.executable)
    parser.add_argument('--yolo-start', help='a .pt file, in place of random weights')
    parser.add_argument('--rotated', action='store_true', help='for sar_fast and yolo')
    parser.add_argument('--cfg-options', nargs='+', default=[], help='for sar_fast and gfl')
    options = parser.parse_args()

    survey, course = survey_of(options.data), options.out.absolute() / 'course'
    splits = {split: survey.split(split) for split in SPLITS}
    if options.per_class:
        splits['train'] = drawn(splits['train'], options.per_class, options.draw)
    lay_out(splits, survey.classes, course, options.rotated)
    options.classes = survey.classes
    options.sides = {
        split: int(np.median([longer_side(image.extent) for image in images]))
        for split, images in splits.items()
    }
    for entrant in options.entrants:
        name, minutes = entrant.split('=')
        found = ENTRANTS[name](options, course, course.parent / entrant, float(minutes))
        subsets: dict[str, list[str] | None] = {'all': None}
        if options.also:
            subsets[options.also.stem] = options.also.read_text().split()
        for title, stems in subsets.items():
            scores = score(course / 'images/test.json', found, stems)
            print('{}, {}: AP {:.2f}, AP50 {:.2f}'.format(entrant, title, *scores), flush=True)


if __name__ == '__main__':
    main()
