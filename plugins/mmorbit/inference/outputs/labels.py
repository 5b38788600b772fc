"""Detections as labels for a person to correct."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.inference.outputs.records import Record
from mmorbit.labels.coco import to_coco
from mmorbit.labels.records import LabelledImage, Target


def label_files(
    label_format: str, records: Mapping[str, Record], classes: Sequence[str]
) -> dict[str, Any]:
    """Each file's name and JSON content. `records` is keyed by its image's name there."""
    images = [
        LabelledImage(name, one['width'], one['height'], tuple(map(_target, one['detections'])))
        for name, one in records.items()
    ]
    if label_format == 'coco':
        return {'annotations.json': to_coco(images, classes)}
    return {f'{Path(image.file).stem}.json': _labelme(image) for image in images}


def _target(entry: dict[str, Any]) -> Target:
    x, y, width, height = entry['bbox']
    outline = tuple(map(tuple, entry.get('outline', ())))
    return Target(entry['label'], (x, y, x + width, y + height), outline)


def _labelme(image: LabelledImage) -> dict[str, Any]:
    shapes = [
        {
            'label': target.label,
            'points': np.reshape(points, (-1, 2)).tolist(),
            'group_id': number if len(target.outline) > 1 else None,
            'shape_type': 'polygon' if target.outline else 'rectangle',
            'flags': {},
        }
        for number, target in enumerate(image.targets)
        for points in target.outline or [target.box]
    ]
    return {
        'version': '5.0.0',
        'flags': {},
        'shapes': shapes,
        'imagePath': image.file,
        'imageData': None,
        'imageHeight': image.height,
        'imageWidth': image.width,
    }
