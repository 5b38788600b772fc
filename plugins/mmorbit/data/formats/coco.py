"""COCO JSON, with boxes, polygons or run-length masks."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder, LabelOptions, split_named
from mmorbit.io.product import MAX_PICTURE_PIXELS
from mmorbit.ops.outlines import rings_of_shape, shape_of_mask
from mmorbit.structures import Claim, Target, class_name, numbers, stated_size

OTHER_TASKS = ('captions_', 'person_keypoints_')  # COCO ships these beside instances_*.json


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        if not path.name.startswith(OTHER_TASKS):
            with folder.findings.reading(path):
                yield from _read_file(folder, path)


def _read_file(folder: Folder, path: Path) -> Iterator[Claim]:
    content, split = read_json(path), split_named(path.stem) or folder.split_of(path)
    if 'annotations' not in content:
        folder.findings.warn('unlabelled image', path, 'has no annotations; its images left out')
        return
    names = _by_id(content['categories'], 'category')
    images = _by_id(content['images'], 'image')
    targets = defaultdict(list)
    for annotation in content['annotations']:
        with folder.findings.reading(path, f'annotation {annotation.get("id")}'):
            for key, known in (('category_id', names), ('image_id', images)):
                if str(annotation[key]) not in known:
                    raise ValueError(f'its {key} {annotation[key]} is not listed')
            label = class_name(names[str(annotation['category_id'])]['name'])
            targets[str(annotation['image_id'])].append(_target(label, annotation))
    for image_id, entry in images.items():
        if image := folder.image_for(path, entry['file_name'], split=split):
            size = stated_size(entry.get('width'), entry.get('height'))
            yield Claim(path, image, targets[image_id], size, split=split)


def _by_id(entries: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    indexed: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if indexed.setdefault(str(entry['id']), entry) != entry:
            raise ValueError(f'{what} id {entry["id"]} is used twice')
    return indexed


def _target(label: str, annotation: dict[str, Any]) -> Target:
    rings = annotation.get('segmentation') or []
    if isinstance(rings, dict):
        rings = _rings_of_runs(rings)
    rings = [ring for ring in rings if len(ring)]
    outlined = Target.outlined(label, rings) if rings else None
    if annotation.get('bbox') or not outlined:
        x, y, width, height = numbers(annotation['bbox'])
        box = (x, y, x + width, y + height)
    else:
        box = outlined.box
    crowd = bool(int(annotation.get('iscrowd') or 0))
    return Target(label, box, outlined.outline if outlined else (), crowd)


def _rings_of_runs(runs: dict[str, Any]) -> list[Any]:
    from pycocotools import mask

    height, width = runs['size']
    if height * width > MAX_PICTURE_PIXELS:
        raise ValueError(f'its mask is over the limit of {MAX_PICTURE_PIXELS:,} pixels')
    if isinstance(runs['counts'], list):
        runs = mask.frPyObjects(runs, height, width)
    return rings_of_shape(shape_of_mask(mask.decode(runs)))
