"""Pascal VOC XML, with SSDD's `<segm>` polygons."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree, EntitiesForbidden

from mmorbit.data.files import read_bytes
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.structures import Claim, Target, numbers, stated_size


def is_annotation(path: Path) -> bool:
    """Rasters come with XML of their own. A broken file counts, so that it gets reported."""
    try:
        with path.open('rb') as file:
            _, root = next(ElementTree.iterparse(file, ['start']))
    except SyntaxError, ValueError, LookupError, OSError:
        return not path.name.endswith('.aux.xml')
    return root.tag == 'annotation'


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            try:
                root = ElementTree.fromstring(read_bytes(path).lstrip())
            except EntitiesForbidden:
                raise ValueError('declares XML entities, and the limit for those is 0') from None
            targets = [_target(element) for element in root.iterfind('object')]
            # The file's own name first: renaming a pair leaves <filename> behind.
            if image := folder.image_for(path, path.stem, root.findtext('filename')):
                sides = (root.findtext(f'size/{side}', '').strip() for side in ('width', 'height'))
                yield Claim(path, image, targets, stated_size(*sides))


def _target(element: Element) -> Target:
    x1, y1, x2, y2 = numbers(
        _text(element, f'bndbox/{side}') for side in ('xmin', 'ymin', 'xmax', 'ymax')
    )
    points = [numbers((point.text or '').split(',')) for point in element.iterfind('segm/*')]
    ring = tuple(value for x, y in points for value in (x, y))
    return Target(_text(element, 'name'), (x1, y1, x2, y2), (ring,) if ring else ())


def _text(element: Element, tag: str) -> str:
    if not (text := element.findtext(tag, '').strip()):
        raise ValueError(f'an object has no <{tag}>')
    return text
