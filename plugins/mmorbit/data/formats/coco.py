"""COCO JSON, with boxes, polygons or run-length masks."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import turned_box
from mmorbit.data.naming import split_named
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
    targets, annotations = defaultdict(list), content['annotations']
    # Some tools mark every mask as a crowd, because COCO keeps run lengths for crowds.
    all_brushed = all(map(_is_crowd_mask, annotations))
    for annotation in annotations:
        with folder.findings.reading(path, f'annotation {annotation.get("id")}'):
            for key, known in (('category_id', names), ('image_id', images)):
                if _key(annotation[key]) not in known:
                    raise ValueError(f'its {key} {annotation[key]} is not listed')
            target = _target(class_name(names[_key(annotation['category_id'])]['name']), annotation)
            crowd = _is_crowd(annotation, all_brushed)
            targets[_key(annotation['image_id'])].append(replace(target, crowd=crowd))
    for image_id, entry in images.items():
        stated = split_named(str(entry.get('split') or entry.get('subset') or '')) or split
        if image := folder.image_for(path, entry['file_name'], split=stated):
            size = stated_size(entry.get('width'), entry.get('height'))
            yield Claim(path, image, targets[image_id], size, split=stated)


def _key(identifier: object) -> str:
    """The same for 1, 1.0 and "1"."""
    return re.sub(r'^(-?\d+)\.0*$', r'\1', str(identifier).strip())


def _by_id(entries: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    indexed: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if indexed.setdefault(_key(entry['id']), entry) != entry:
            raise ValueError(f'{what} id {entry["id"]} is used twice')
    return indexed


def _is_crowd(annotation: dict[str, Any], all_brushed: bool) -> bool:
    """CVAT, which is known by its attribute `occluded`, says among those if one truly is."""
    attributes = _attributes(annotation)
    if _is_crowd_mask(annotation) and (all_brushed or 'occluded' in attributes):
        return _is_set(attributes.get('is_crowd'))
    return _is_set(annotation.get('iscrowd'))


def _is_crowd_mask(annotation: dict[str, Any]) -> bool:
    return isinstance(annotation.get('segmentation'), dict) and _is_set(annotation.get('iscrowd'))


def _is_set(flag: object) -> bool:
    return _key(flag or 0).lower() not in ('0', 'false')


def _attributes(annotation: dict[str, Any]) -> dict[str, Any]:
    return attributes if isinstance(attributes := annotation.get('attributes'), dict) else {}


def _target(label: str, annotation: dict[str, Any]) -> Target:
    rings = _rings(annotation.get('segmentation') or [])
    outlined = Target.outlined(label, rings) if rings else None
    values = numbers(annotation.get('bbox') or () if outlined else annotation['bbox'])
    degrees = _attributes(annotation).get('rotation') or annotation.get('rotation') or 0
    radians = math.radians(numbers([degrees])[0])
    if len(values) == 8:
        return outlined or Target.outlined(label, [values])
    if outlined and (len(values) != 4 or radians):
        return outlined
    if len(values) != 4:
        raise ValueError(
            f'its bbox has {len(values)} numbers; give a turned box as a segmentation of 4 corners'
        )
    x, y, width, height = values
    box = (x, y, x + width, y + height)
    if radians:  # CVAT's
        return turned_box(label, box, radians)
    return Target(label, box, outlined.outline if outlined else ())


def _rings(segmentation: Any) -> list[Any]:
    """Tools also write one ring with no list round it, and points as pairs."""
    if isinstance(segmentation, dict):
        return _rings_of_runs(segmentation)
    if all(np.ndim(one) == 0 or np.shape(one) == (2,) for one in segmentation):
        segmentation = [segmentation]
    rings = (np.ravel(ring).tolist() for ring in segmentation)
    return [ring for ring in rings if len(ring) > 4]


def _rings_of_runs(runs: dict[str, Any]) -> list[Any]:
    from pycocotools import mask

    height, width = runs['size']
    if height * width > MAX_PICTURE_PIXELS:
        raise ValueError(f'its mask is over the limit of {MAX_PICTURE_PIXELS:,} pixels')
    if isinstance(runs['counts'], list):
        runs = mask.frPyObjects(runs, height, width)
    return rings_of_shape(shape_of_mask(mask.decode(runs)))
