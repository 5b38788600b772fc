"""One copy of a labelled folder's splits for every detector, and one way to score them."""

import io
import shutil
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmorbit.autoconfig.loading import as_folder
from mmorbit.data.coco import write_coco
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import DatasetIndex, DataSource, index_folder
from mmorbit.data.splits import draw_from_each
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import SPLITS, LabelledImage


def survey_of(data: Path) -> DatasetIndex:
    """As sar_fast reads it: without leaks, and with a validation split."""
    source = as_folder(DataSource(data, LabelOptions()), Preprocess(scale=1))
    return index_folder(source.root, source.labels)


def drawn(images: list[LabelledImage], per_class: int, seed: int) -> list[LabelledImage]:
    """An image counts for the class of its first target."""
    labelled = [image for image in images if image.targets]
    return draw_from_each(labelled, lambda image: image.targets[0].label, per_class, seed)


def lay_out(splits: dict[str, list[LabelledImage]], classes: Sequence[str], course: Path) -> None:
    """images/ is a COCO folder, and with labels/ and yolo.yaml it is a YOLO one."""
    for split in SPLITS:
        copies = []
        for kind in ('images', 'labels'):
            (course / kind / split).mkdir(parents=True)
        for image in splits[split]:
            name = Path(split, Path(image.file).name)
            shutil.copyfile(image.file, course / 'images' / name)
            copies.append(replace(image, file=str(name)))
            (course / 'labels' / name.with_suffix('.txt')).write_text(_yolo_lines(image, classes))
        write_coco(course / f'images/{split}.json', copies, classes)
    folders = {split: f'images/{split}' for split in SPLITS}
    described = {'path': str(course), 'names': list(classes), **folders}
    (course / 'yolo.yaml').write_text(yaml.safe_dump(described))


def score(
    labels: Path, detections: list[dict[str, Any]], only: Collection[str] | None = None
) -> tuple[float, float]:
    """pycocotools' AP and AP50, of `record`s. `only` holds file stems."""
    with redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        images = {Path(one['file_name']).stem: one['id'] for one in truth.dataset['images']}
        classes = {one['name']: one['id'] for one in truth.dataset['categories']}
        results = [
            one | {'image_id': images[Path(one['file']).stem], 'category_id': classes[one['label']]}
            for one in detections
        ]
        if not results:
            return 0.0, 0.0
        scoring = COCOeval(truth, truth.loadRes(results), 'bbox')
        scoring.params.imgIds = [images[stem] for stem in only or images]
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return 100 * scoring.stats[0], 100 * scoring.stats[1]


def record(file: object, label: str, score: float, box: Any) -> dict[str, Any]:
    x1, y1, x2, y2 = map(float, box)
    bbox = [x1, y1, x2 - x1, y2 - y1]
    return {'file': str(file), 'label': label, 'score': float(score), 'bbox': bbox}


def _yolo_lines(image: LabelledImage, classes: Sequence[str]) -> str:
    lines = []
    for target in image.targets:
        first, last = np.reshape(target.box, (2, 2)) / (image.width, image.height)
        numbers = [classes.index(target.label), *(first + last) / 2, *(last - first)]
        lines.append(' '.join(map(str, numbers)))
    return '\n'.join(lines)
