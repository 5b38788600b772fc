"""Pascal VOC XML, and the rotated boxes and polygons that tools and data sets have added to it."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from mmorbit.data.files import read_xml
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import turned_box
from mmorbit.structures import Box, Claim, Target, numbers, stated_size

# The finest first: SSDD gives a ship a polygon and a rotated box.
OUTLINES = ('segm', 'polygon', 'points', 'rotated_bndbox', 'robndbox', 'bndbox')
CORNER = re.compile(r'x\d+')


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            root = read_xml(path)
            objects = (one for one in root.iter('object') if _text(one, 'deleted') != '1')
            targets = [_target(element) for element in objects]
            # The file's own name first: renaming a pair leaves <filename> behind.
            if image := folder.image_for(path, path.stem, root.findtext('.//filename')):
                sides = (_text(root, f'size/{side}') for side in ('width', 'height'))
                yield Claim(path, image, targets, stated_size(*sides))


def _target(element: Element) -> Target:
    label = _text(element, 'possibleresult/name') or _required(element, 'name')  # FAIR1M's first
    if _text(element, 'coordinate') not in ('', 'pixel'):
        raise ValueError(f'coordinates must be pixels, not {_text(element, "coordinate")}')
    shapes = (shape for tag in OUTLINES for shape in element.iterfind(tag))
    ring = next(filter(None, map(_ring, shapes)), ())
    if (rotated := element.find('robndbox')) is not None and not ring:
        return _robndbox(label, rotated)
    degrees = _rotation(element)
    if ring and element.find('bndbox/xmin') is None:
        outlined = Target.outlined(label, [ring])
        if _text(element, 'type') != 'bounding_box' and len(ring) > 4:
            return outlined
        box, ring = outlined.box, ()
    else:
        box = _box(element)
    if degrees and not ring:
        return turned_box(label, box, math.radians(degrees))
    for tag in () if ring else ('angle', 'theta'):
        if any(numbers([element.findtext(f'.//{tag}', '').strip() or 0])):
            raise ValueError(f'<{tag}> does not say its unit or sense; give four corners instead')
    corners = next(map(_ring, element.iterfind('rotated_bndbox')), ())
    return Target(label, box, (ring,) if ring else (), corners=corners if len(corners) == 8 else ())


def _box(element: Element) -> Box:
    sides = (_required(element, f'bndbox/{side}') for side in ('xmin', 'ymin', 'xmax', 'ymax'))
    x1, y1, x2, y2 = numbers(sides)
    return x1, y1, x2, y2


def _ring(shape: Element) -> tuple[float, ...]:
    """From <x1> and <y1>, from <point>x,y</point>, or from LabelMe's <pt> with <x> and <y>."""
    points = []
    for child in shape:
        if CORNER.fullmatch(child.tag):
            points.append(numbers([child.text or '', _required(shape, f'y{child.tag[1:]}')]))
        elif child.find('x') is not None:
            points.append(numbers(_required(child, axis) for axis in 'xy'))
        elif child.tag.startswith('point') or shape.tag == 'segm':
            points.append(numbers((child.text or '').split(',')))
    if len(points) > 3 and points[0] == points[-1]:
        points.pop()
    return tuple(value for x, y in points for value in (x, y))


def _robndbox(label: str, shape: Element) -> Target:
    """roLabelImg lays <w> along the angle. RSDD-SAR lays the long side so, and gives it first."""
    x, y, along, across, radians = numbers(
        _required(shape, tag) for tag in ('cx', 'cy', 'w', 'h', 'angle')
    )
    if abs(radians) > 2 * math.pi + 0.01:
        raise ValueError(f'the angle {radians:g} must be in radians; convert the angles')
    tags = [child.tag for child in shape]
    if tags.index('h') < tags.index('w') and across > along:
        along, across = across, along
    box = (x - along / 2, y - across / 2, x + along / 2, y + across / 2)
    return turned_box(label, box, radians)


def _rotation(element: Element) -> float:
    """CVAT's, in degrees, as its VOC and its LabelMe exports give it."""
    told = {_text(one, 'name'): _text(one, 'value') for one in element.iterfind('attributes/*')}
    told |= dict(re.findall(r'(\w+)=([^,]*)', _text(element, 'attributes')))
    return numbers([told.get('rotation') or _text(element, './/rotation') or 0])[0]


def _text(element: Element, tag: str) -> str:
    return element.findtext(tag, '').strip()


def _required(element: Element, tag: str) -> str:
    if not (text := _text(element, tag)):
        raise ValueError(f'an object has no <{tag}>')
    return text
