"""Fine-tunes a model on a few of a set's images, and scores it and its start on others."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import mmorbit
from mmorbit.data.coco import write_coco
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import index_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path)
    parser.add_argument('--images', type=int, default=3, help='drawn from the training split')
    parser.add_argument('--draw', type=int, default=0)
    parser.add_argument('--minutes', type=float, default=1.5)
    parser.add_argument('--split', default='test', help="'rest' is the scenes not drawn from")
    options = parser.parse_args()

    index = index_folder(options.data, LabelOptions())
    pool = index.split('train')
    scene_of = {one.file: Path(one.file).stem.partition('_')[0] for one in index.images}
    order = np.random.default_rng(options.draw).permutation(sorted({*scene_of.values()})).tolist()
    few = sorted(pool, key=lambda one: order.index(scene_of[one.file]))[: options.images]
    seen = {scene_of[one.file] for one in few}
    rest = [one for one in index.images if scene_of[one.file] not in seen]
    scored = rest if options.split == 'rest' else index.split(options.split)

    with tempfile.TemporaryDirectory() as name:
        for part, images in (('few', few), ('scored', scored)):
            (folder := Path(name, part)).mkdir()
            for one in images:
                (folder / Path(one.file).name).symlink_to(one.file)
            copies = [replace(one, file=Path(one.file).name) for one in images]
            write_coco(folder / 'labels.json', copies, index.classes)
        run = mmorbit.train(
            'sar_fast',
            data=Path(name, 'few'),
            start=options.model,
            work_dir=Path(name, 'run'),
            max_minutes=options.minutes,
        )
        for title, model in (('start', options.model), ('tuned', run)):
            scores = mmorbit.test(model, data=folder, work_dir=Path(name, title)).scores
            print(f'{title}: AP50 {scores["AP50"]:.1f}, AP {scores["AP"]:.1f}, on {len(scored)}')


if __name__ == '__main__':
    main()
