"""One copy of a labelled folder's splits for every detector, and one way to score them."""

import io
import shutil
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmorbit.autoconfig.loading import as_folder
from mmorbit.data.coco import write_coco
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import DatasetIndex, DataSource, index_folder
from mmorbit.data.splits import draw_from_each
from mmorbit.evaluation.scores import RotatedEval
from mmorbit.inference.writers.labels import yolo_line
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.rotated import corners_of_target
from mmorbit.structures import SPLITS, LabelledImage


def survey_of(data: Path) -> DatasetIndex:
    """As sar_fast reads it: without leaks, and with a validation split."""
    source = as_folder(DataSource(data, LabelOptions()), Preprocess(scale=1))
    return index_folder(source.root, source.labels)


def drawn(images: list[LabelledImage], per_class: int, seed: int) -> list[LabelledImage]:
    """An image counts for the class of its first target."""
    labelled = [image for image in images if image.targets]
    return draw_from_each(labelled, lambda image: image.targets[0].label, per_class, seed)


def lay_out(
    splits: dict[str, list[LabelledImage]],
    classes: Sequence[str],
    course: Path,
    rotated: bool = False,
) -> None:
    """images/ is a COCO folder, and with labels/ and yolo.yaml it is a YOLO one."""
    for split in SPLITS:
        copies = []
        for kind in ('images', 'labels'):
            (course / kind / split).mkdir(parents=True)
        for image in splits[split]:
            name = Path(split, Path(image.file).name)
            shutil.copyfile(image.file, course / 'images' / name)
            rings = [(tuple(corners_of_target(one)),) if rotated else () for one in image.targets]
            shown = [
                replace(one, outline=ring) for one, ring in zip(image.targets, rings, strict=True)
            ]
            copies.append(
                replace(image, file=str(name), targets=tuple(shown) if rotated else image.targets)
            )
            lines = (yolo_line(target, image, classes) for target in shown)
            (course / 'labels' / name.with_suffix('.txt')).write_text(''.join(lines))
        write_coco(course / f'images/{split}.json', copies, classes)
    folders = {split: f'images/{split}' for split in SPLITS}
    described = {'path': str(course), 'names': list(classes), **folders}
    (course / 'yolo.yaml').write_text(yaml.safe_dump(described))


def score(
    labels: Path, detections: list[dict[str, Any]], only: Collection[str] | None = None
) -> tuple[float, float]:
    """pycocotools' AP and AP50, of `record`s. `only` holds file stems.

    Records with `corners` are matched by those.
    """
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
        if rotated := 'corners' in results[0]:
            for target in truth.anns.values():
                (target['corners'],) = target['segmentation']
        scoring = (RotatedEval if rotated else COCOeval)(truth, truth.loadRes(results), 'bbox')
        scoring.params.imgIds = [images[stem] for stem in only or images]
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return 100 * scoring.stats[0], 100 * scoring.stats[1]


def record(file: object, label: str, score: float, box: Any, corners: Any = None) -> dict[str, Any]:
    x1, y1, x2, y2 = map(float, box)
    bbox = [x1, y1, x2 - x1, y2 - y1]
    rotated = {'corners': list(corners)} if corners else {}
    return {'file': str(file), 'label': label, 'score': float(score), 'bbox': bbox, **rotated}
