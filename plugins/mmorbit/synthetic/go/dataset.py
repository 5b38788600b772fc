"""The GO set on disk."""

from pathlib import Path

import numpy as np
from PIL import Image

from mmorbit.data.coco import write_coco
from mmorbit.data.splits import choose_validation
from mmorbit.progress import tracked
from mmorbit.storage import cached_folder
from mmorbit.structures import LabelledImage
from mmorbit.synthetic.go.scene import CLASSES, Settings, simulate
from mmorbit.threads import map_ahead

REVISION = 2  # raise it whenever the same settings would give different images


def go_folder(train_images: int = 131, test_images: int = 230, seed: int = 0) -> Path:
    """Return the cached folder with train.json, val.json and test.json, writing it if needed."""
    recipe = (REVISION, Settings(), train_images, test_images, seed)
    return cached_folder('go', recipe, lambda out: _write(out, train_images, test_images, seed))


def _write(folder: Path, train_images: int, test_images: int, seed: int) -> None:
    settings, held_out = Settings(), choose_validation([''] * train_images, seed)
    splits: dict[str, list[LabelledImage]] = {'train': [], 'val': [], 'test': []}
    for split in splits:
        (folder / split).mkdir()

    def write(job: tuple[int, int]) -> tuple[str, LabelledImage]:
        is_test, number = job
        scene = simulate(settings, np.random.default_rng([seed, is_test, number]))
        split = 'test' if is_test else 'val' if number in held_out else 'train'
        file = f'{split}/{number:03}_az{scene.azimuth:.0f}_el{scene.elevation:.0f}.png'
        Image.fromarray(scene.picture).save(folder / file, compress_level=1)
        height, width = scene.picture.shape
        return split, LabelledImage(file, width, height, scene.targets)

    jobs = [
        (side, n) for side, count in enumerate((train_images, test_images)) for n in range(count)
    ]
    for split, image in tracked(map_ahead(write, jobs), 'simulating radar images', len(jobs)):
        splits[split].append(image)
    for split, images in splits.items():
        write_coco(folder / f'{split}.json', images, CLASSES)
