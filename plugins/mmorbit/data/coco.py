"""The COCO format."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pycocotools.mask import area

from mmorbit.ops.rle import runs_of
from mmorbit.ops.rotated import corners_of_target
from mmorbit.storage import atomic_path
from mmorbit.structures import Box, Instances, LabelledImage, Mask


def to_coco(
    images: Sequence[LabelledImage], classes: Sequence[str], rotated: bool = False
) -> dict[str, Any]:
    """Categories keep the order of `classes`, which is how mmdet numbers them."""
    annotations: list[dict[str, Any]] = []
    for image_id, image in enumerate(images, 1):
        for target in image.targets:
            x1, y1, x2, y2 = map(float, target.box)
            runs = {'size': [image.height, image.width], 'counts': target.runs}
            annotations.append(
                {
                    'id': len(annotations) + 1,
                    'image_id': image_id,
                    'category_id': classes.index(target.label) + 1,
                    'bbox': [x1, y1, x2 - x1, y2 - y1],
                    'area': int(area(runs)) if target.runs else (x2 - x1) * (y2 - y1),
                    'segmentation': runs
                    if target.runs
                    else [list(ring) for ring in target.outline],
                    'iscrowd': int(target.crowd),
                }
                | ({'corners': corners_of_target(target).tolist()} if rotated else {})
            )
    return {
        'info': {},
        'images': [
            {'id': image_id, 'file_name': image.file, 'width': image.width, 'height': image.height}
            for image_id, image in enumerate(images, 1)
        ],
        'annotations': annotations,
        'categories': [{'id': number, 'name': name} for number, name in enumerate(classes, 1)],
    }


def to_results(found: Instances, image_id: int, shape: tuple[int, int]) -> list[dict[str, Any]]:
    """Numbered as `to_coco` numbers images and classes."""
    return [
        {'image_id': image_id, 'category_id': label + 1}
        | result_of(box, score, shape, mask, corners)
        for label, box, score, mask, corners in zip_longest(
            found.labels.tolist(), found.boxes, found.scores, found.masks, found.corners.tolist()
        )
    ]


def result_of(
    box: Box,
    score: float,
    shape: tuple[int, int],
    mask: Mask | None,
    corners: Sequence[float] | None,
) -> dict[str, Any]:
    """`score`, `bbox`, any `corners`, and for a mask in an image of `shape`, `segmentation`."""
    x1, y1, x2, y2 = (round(float(value), 2) for value in box)
    fields: dict[str, Any] = {
        'score': round(float(score), 4),
        'bbox': [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
    }
    fields |= {'corners': [round(value, 2) for value in corners]} if corners else {}
    return fields | ({'segmentation': runs_of(mask, shape)} if mask else {})


def write_coco(path: Path, images: Sequence[LabelledImage], classes: Sequence[str]) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(to_coco(images, classes)))
