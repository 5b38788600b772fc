"""LabelMe JSON: one file of shapes for each image."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import joined
from mmorbit.structures import Claim, Target, class_name, numbers, stated_size

BOXES, POLYGONS = ('rectangle', 'mask'), ('polygon', 'rotation', 'oriented_rectangle')
NO_CLASSES = ('__ignore__', '_background_')
NO_AREA = ('point', 'points', 'line', 'linestrip')


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            content, groups = read_json(path), defaultdict(list)
            for number, shape in enumerate(content['shapes'], 1):
                if shape['label'] in NO_CLASSES:
                    message = f'shape {number} is {shape["label"]}; left out'
                    folder.findings.warn('not labels', path, message)
                elif part := _part(shape):
                    group = shape.get('group_id')  # those that share it and a class are one target
                    groups[number if group is None else (part.label, group)].append(part)
                else:
                    message = f'shape {number} is a {shape["shape_type"]}, with no area; left out'
                    folder.findings.warn('empty box', path, message)
            if image := folder.image_for(path, path.stem, content.get('imagePath')):
                size = stated_size(content.get('imageWidth'), content.get('imageHeight'))
                yield Claim(path, image, [joined(parts) for parts in groups.values()], size)


def _part(shape: dict[str, Any]) -> Target | None:
    label, kind = class_name(shape['label']), (shape.get('shape_type') or 'polygon').strip().lower()
    points = [numbers(point) for point in shape['points']]
    if kind == 'circle':
        (x, y), radius = points[0], math.dist(*points)
        return Target(label, (x - radius, y - radius, x + radius, y + radius))
    if kind in NO_AREA:
        return None
    if kind not in BOXES + POLYGONS:
        raise ValueError(f'the shape type {kind!r} is unknown')
    target = Target.outlined(label, [[value for x, y in points for value in (x, y)]])
    is_turned = len(points) == 4 and len({round(x, 1) for x, _ in points}) > 2
    return target if kind in POLYGONS or is_turned else Target(label, target.box)
