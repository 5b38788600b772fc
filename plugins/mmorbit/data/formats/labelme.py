"""LabelMe JSON: one file of shapes for each image."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.structures import Claim, Target, class_name, numbers, stated_size

BOXES, POLYGONS = ('rectangle', 'mask'), ('polygon', 'rotation', 'oriented_rectangle')
NO_AREA = ('point', 'points', 'line', 'linestrip')


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            content, groups = read_json(path), defaultdict(list)
            for number, shape in enumerate(content['shapes'], 1):
                if part := _part(shape):
                    group = shape.get('group_id')
                    groups[number if group is None else (part.label, group)].append(part)
                else:
                    message = f'shape {number} is a {shape["shape_type"]}, with no area; left out'
                    folder.findings.warn('empty box', path, message)
            if image := folder.image_for(path, path.stem, content.get('imagePath')):
                size = stated_size(content.get('imageWidth'), content.get('imageHeight'))
                yield Claim(path, image, [_joined(parts) for parts in groups.values()], size)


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
    return target if kind in POLYGONS else Target(label, target.box)


def _joined(parts: list[Target]) -> Target:
    """Shapes that share a class and a group are one target."""
    box = Target.outlined('', [part.box for part in parts]).box
    return Target(parts[0].label, box, tuple(ring for part in parts for ring in part.outline))
