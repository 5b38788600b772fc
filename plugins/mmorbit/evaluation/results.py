"""A file of detections from any tool, numbered as `to_coco` numbers the images that are scored."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask
from pycocotools.cocoeval import COCOeval

from mmorbit.data.classes import class_key
from mmorbit.data.coco import to_coco
from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder
from mmorbit.data.index import DatasetIndex
from mmorbit.data.naming import split_named
from mmorbit.data.subsets import image_named
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import corners_of, evaluate
from mmorbit.ops.tiling import centred_in
from mmorbit.structures import LabelledImage, class_name, numbers

Entry = dict[str, Any]
MALFORMED = (ValueError, TypeError, LookupError, AttributeError)
NAME_THE_IDS = 'give --ids the COCO file that the detections were made for'


class Numbering:
    """What COCO ids mean: by the file `ids`, or else by the folders' COCO file of the split."""

    def __init__(
        self, folders: Sequence[Folder], split: str, scored: set[str], ids: Path | None
    ) -> None:
        self.images: dict[str, set[str | None]] = defaultdict(set)
        self.classes: dict[str, set[str | None]] = defaultdict(set)
        own = [(path, folder) for folder in folders for path in folder.with_suffix('.json')]
        for path, folder in [(ids, None)] if ids else own:
            stated = split_named(path.stem) or (folder.split_of(path) if folder else split)
            with suppress(*() if ids else MALFORMED):  # a folder has other JSON files too
                content = read_json(path)
                files = {
                    class_name(one['id']): image_named(folders, path, one['file_name'], stated)
                    for one in (content.get('images', ()) if ids else content['images'])
                }
                if ids or not scored.isdisjoint(files.values()):
                    for number, file in files.items():
                        self.images[number].add(file)
                    for one in content.get('categories', ()):
                        self.classes[class_name(one['id'])].add(class_name(one['name']))
        if not self.images:  # as Ultralytics numbers them
            for file in scored:
                for number in {stem := Path(file).stem, stem.lstrip('0') or '0'}:
                    self.images[number].add(file)

    def meaning(self, entry: Entry, key: str) -> str | None:
        known = self.images if key == 'image_id' else self.classes
        meanings = known.get(number := class_name(entry[key]), set())
        if len(meanings) != 1:
            fault = 'has several meanings' if meanings else 'is unknown among those scored'
            raise ValueError(f'its {key} {number} {fault}; check --split, or {NAME_THE_IDS}')
        return next(iter(meanings))


def read_results(
    path: Path,
    index: DatasetIndex,
    split: str,
    folders: Sequence[Folder],
    ids: Path | None,
    say: Callable[[str], None],
) -> list[Entry]:
    """Detections in other images, or of other classes, are left out."""
    images, place = defaultdict(list), str(path)
    for number, image in enumerate(index.split(split), 1):
        images[image.file].append((number, image))
    classes = {class_key(name): number for number, name in enumerate(index.classes, 1)}
    file_named = cache(lambda name: image_named(folders, path, name, split))
    numbering = cache(lambda: Numbering(folders, split, set(images), ids))
    found, other_images, other_classes = [], set(), set()
    try:
        if isinstance(entries := read_json(path), dict):  # a COCO set, which has its own ids
            entries, ids = entries['annotations'], ids or path
        if ids:
            place = str(ids)
            numbering()
        place = str(path)
        lone = len(classes) == 1 == len({str(one.get('category_id')) for one in entries})
        for count, entry in enumerate(entries, 1):
            place = f'{path}, detection {count}'
            name = entry.get('file') or entry.get('file_name')
            file = file_named(name) if name else numbering().meaning(entry, 'image_id')
            label = entry.get('label', entry.get('category_name'))
            if not isinstance(label, str):
                is_the_one = lone and not numbering().classes
                label = (
                    index.classes[0] if is_the_one else numbering().meaning(entry, 'category_id')
                )
            if not file or file not in images:
                other_images.add(name or class_name(entry['image_id']))
            elif (category := classes.get(class_key(str(label)))) is None:
                other_classes.add(label)
            else:
                for number, image in images[file]:
                    shapes = _shapes(entry, image)
                    x, y, width, height = shapes['bbox']
                    box = np.array([[x, y, x + width, y + height]])
                    if not image.region or centred_in(box, image.region)[0]:
                        found.append({'image_id': number, 'category_id': category, **shapes})
    except MALFORMED as error:
        cause = f'it has no {error}' if isinstance(error, KeyError) else error
        raise MMOrbitError(f'{place} cannot be read as COCO results: {cause}.') from None
    left_out = {
        f'images outside the {split} split': other_images,
        'unlabelled classes': other_classes,
    }
    notes = [
        f'{what} ({len(some)}, such as {min(some)!r})' for what, some in left_out.items() if some
    ]
    if notes and not found:
        raise MMOrbitError(f'{path} has only {" and ".join(notes)}. Check --data and --split.')
    if notes:
        say(f'Left out the detections of {" and ".join(notes)}.')
    return found


def _shapes(entry: Entry, image: LabelledImage) -> Entry:
    shapes: Entry = {'score': numbers([entry['score']])[0]}
    box, size = entry.get('bbox'), [image.height, image.width]
    if corners := entry.get('corners') or entry.get('poly'):  # the second is Ultralytics'
        points = np.reshape(numbers(np.ravel(corners)), (4, 2))
        shapes['corners'] = points.ravel().tolist()
        box = box or [*points.min(axis=0), *np.ptp(points, axis=0)]
    if runs := entry.get('segmentation'):
        if isinstance(runs, list):
            runs = mask.merge(mask.frPyObjects([list(numbers(ring)) for ring in runs], *size))
        elif list(runs['size']) != size:
            raise ValueError(f'its mask has the size {runs["size"]}, and its image {size}')
        shapes['segmentation'] = (
            mask.frPyObjects(runs, *size) if isinstance(runs['counts'], list) else runs
        )
        box = box or mask.toBbox(shapes['segmentation']).tolist()
    if len(box := numbers(box or entry['bbox'])) != 4 or min(box[2:]) < 0:
        raise ValueError('its bbox is not x, y, width and height')
    return shapes | {'bbox': list(box)}


def evaluations_of(
    images: Sequence[LabelledImage], classes: Sequence[str], found: list[Entry]
) -> dict[str, COCOeval]:
    """Of boxes; of rotated ones, if both sides have some; and of masks, if all have them."""
    truth = to_coco(images, classes, rotated := any('corners' in one for one in found))
    evaluations, targets = {'': evaluate(truth, [dict(one) for one in found])}, truth['annotations']
    if rotated and any(one.outline for image in images for one in image.targets):
        evaluations['rotated_'] = evaluate(truth, [dict(one) for one in found], 'rotated')
    counted = [target for target in targets if not target['iscrowd']]
    if found and all(one.get('segmentation') for one in found + counted):
        for target in targets:  # a crowd may be only a box
            target['segmentation'] = target['segmentation'] or [corners_of(target)]
        evaluations['mask_'] = evaluate(truth, found, 'segm')
    return evaluations
