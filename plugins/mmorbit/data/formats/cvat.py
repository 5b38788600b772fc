"""CVAT's own XML for images: one file with the shapes of them all."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mmorbit.data.files import read_xml
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import joined, of_pixels, turned_box, turned_points
from mmorbit.data.naming import split_named
from mmorbit.io.product import MAX_PICTURE_PIXELS
from mmorbit.ops.outlines import inscribed_ellipse
from mmorbit.structures import Claim, Target, numbers, stated_size

AREAS = ('box', 'polygon', 'ellipse', 'mask')


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            root = read_xml(path)
            if root.find('track') is not None:
                raise ValueError('holds the tracks of a video; export it as CVAT for images')
            for entry in root.iterfind('image'):
                with folder.findings.reading(path, name := entry.attrib['name']):
                    split = split_named(entry.get('subset', '')) or split_named(path.stem)
                    if image := folder.image_for(path, name, split=split):
                        size = stated_size(entry.get('width'), entry.get('height'))
                        yield Claim(path, image, _targets(folder, path, entry), size, split=split)


def _targets(folder: Folder, path: Path, entry: Element) -> list[Target]:
    """Shapes that share a class and a group are one target."""
    groups: dict[object, list[Target]] = defaultdict(list)
    for number, shape in enumerate(entry):
        if shape.tag in AREAS:
            part, group = _part(shape), shape.get('group_id', '0')
            groups[number if group == '0' else (part.label, group)].append(part)
        elif shape.tag != 'tag':
            message = f'a {shape.tag} in {entry.get("name")} has no area; left out'
            folder.findings.warn('empty box', path, message)
    return [joined(parts) for parts in groups.values()]


def _part(shape: Element) -> Target:
    def values(*names: str) -> tuple[float, ...]:
        return numbers(shape.attrib[name] for name in names)

    label, radians = shape.attrib['label'], math.radians(numbers([shape.get('rotation') or 0])[0])
    if shape.tag == 'box':
        x1, y1, x2, y2 = values('xtl', 'ytl', 'xbr', 'ybr')
        box = (x1, y1, x2, y2)
        return turned_box(label, box, radians) if radians else Target(label, box)
    if shape.tag == 'ellipse':
        x, y, across, down = values('cx', 'cy', 'rx', 'ry')
        box = (x - across, y - down, x + across, y + down)
        points = inscribed_ellipse(np.array(box)).exterior.coords[:-1]
        return Target.outlined(label, [turned_points(points, box, radians)])
    if shape.tag == 'polygon':
        return Target.outlined(label, [shape.attrib['points'].replace(';', ',').split(',')])
    left, top, width = map(int, values('left', 'top', 'width'))
    runs = [int(run) for run in shape.attrib['rle'].split(',')]
    if sum(runs) > MAX_PICTURE_PIXELS:
        raise ValueError(f'its mask is over the limit of {MAX_PICTURE_PIXELS:,} pixels')
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs)  # row by row, from an empty run
    return of_pixels(label, pixels.reshape(-1, width), (left, top))
