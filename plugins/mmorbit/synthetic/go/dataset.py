"""The GO set on disk."""

from pathlib import Path

import numpy as np
from PIL import Image

from mmorbit.labels.coco import write_coco
from mmorbit.labels.records import LabelledImage
from mmorbit.labels.splits import choose_validation
from mmorbit.storage import cached_folder
from mmorbit.synthetic.go.scene import CLASSES, Settings, simulate

REVISION = 1  # raise it whenever the same settings would give different images


def go_folder(train_images: int = 131, test_images: int = 230, seed: int = 0) -> Path:
    """Return the cached folder with train.json, val.json and test.json, writing it if needed."""
    recipe = (REVISION, Settings(), train_images, test_images, seed)
    return cached_folder('go', recipe, lambda out: _write(out, train_images, test_images, seed))


def _write(folder: Path, train_images: int, test_images: int, seed: int) -> None:
    settings, held_out = Settings(), choose_validation([''] * train_images, seed)
    splits: dict[str, list[LabelledImage]] = {'train': [], 'val': [], 'test': []}
    for split in splits:
        (folder / split).mkdir()
    for stream, (side, count) in enumerate((('train', train_images), ('test', test_images))):
        for number in range(count):
            scene = simulate(settings, np.random.default_rng([seed, stream, number]))
            split = 'val' if side == 'train' and number in held_out else side
            file = f'{split}/{number:03}_az{scene.azimuth:.0f}_el{scene.elevation:.0f}.png'
            Image.fromarray(scene.picture).save(folder / file)
            height, width = scene.picture.shape
            splits[split].append(LabelledImage(file, width, height, scene.targets))
    for split, images in splits.items():
        write_coco(folder / f'{split}.json', images, CLASSES)
