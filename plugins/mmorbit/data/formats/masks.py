"""Mask images, whose values are class ids, class colours or instance ids."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np

from mmorbit.data.class_lists import ClassList, ClassLists
from mmorbit.data.folder import MASK_FOLDER, MASK_SUFFIX, Folder, LabelOptions
from mmorbit.data.formats.mask_values import MaskValues
from mmorbit.data.formats.shapes import of_pixels
from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import read_ids
from mmorbit.structures import UNNAMED_CLASS, Claim, Target

VOID, VOID_COLOUR = 255, 0xE0E0C0  # Pascal's mark for borders, when a set has other values too
NO_CLASS = re.compile(r'_*(background|bg|unlabell?ed|void|ignore|none|no ?data)_*', re.IGNORECASE)
MAX_CLASSES = 255
MAX_REGIONS = 100_000


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    images, lists, told = {}, ClassLists(folder), options.mask_ids
    for path in files:
        with folder.findings.reading(path):
            if path.suffix.lower() in ('.jpg', '.jpeg'):
                raise ValueError('JPEG blurs ids; save masks as PNG')
            if image := folder.image_for(path, MASK_SUFFIX.sub('', path.stem)):
                images[path] = image
    # Pascal VOC and CVAT give an image two masks: one of its classes and one of its instances.
    instances = {images[path]: path for path in images if _said_by(folder, path) == 'instance'}
    of_classes = [path for path in images if _said_by(folder, path) != 'instance']
    if any(images[path] in instances for path in of_classes):
        files, instances, told = of_classes, {} if told == 'class' else instances, 'class'
    else:
        files, instances = list(images), {}
    if folder.findings.errors or not files:
        return

    told = told or _said_by(folder, files[0])
    listed = None
    with folder.findings.reading(files[0]):
        listed = lists.of(files[0])
    values = MaskValues(folder, files, listed.colours if listed else {}, told != 'instance')
    if folder.findings.errors:
        return
    by_class = _holds_classes(folder, files, values, listed, told)
    for path in files:
        with folder.findings.reading(path):
            ids, names = values.read(path), _names(values, lists.of(path), by_class)
            void = VOID_COLOUR if values.in_colour else VOID
            if names.get(void) == '' and (ids == void).any():
                message = f'{_spelt(void, values)} is taken as unlabelled'
                folder.findings.warn('void pixels', path, message)
            if unnamed := [value for value in values.of_file[path] if value not in names]:
                raise ValueError(
                    f'value {_spelt(unnamed[0], values)} is not in the list of classes'
                )
            ids = np.where(np.isin(ids, [key for key in names if not names[key]]), 0, ids + 1)
            regions = _regions(ids, by_class, instances.get(images[path]))
            targets = [replace(target, label=names[value - 1]) for value, target in regions]
            yield Claim(path, images[path], targets, (ids.shape[1], ids.shape[0]))


def _said_by(folder: Folder, mask: Path) -> str | None:
    """What the names of a mask's own folders say that its values are."""
    folders = folder.folders_of(mask)
    where = '/'.join(dropwhile(lambda name: not MASK_FOLDER.fullmatch(name), folders))
    if 'class' in where or 'semantic' in where:
        return 'class'
    return 'instance' if 'instance' in where or 'object' in where else None


def _holds_classes(
    folder: Folder,
    files: list[Path],
    values: MaskValues,
    listed: ClassList | None,
    told: str | None,
) -> bool:
    classes = _classes_in(listed)
    if told == 'instance':
        if len(classes) > 1:
            raise MMOrbitError(
                f'{files[0]} has instance ids, which cannot tell {len(classes)} classes apart. '
                'Add masks of class ids, or use COCO labels.'
            )
        return False
    if not (told or len(values.used) <= 1 or classes[1:] or (listed and listed.colours)):
        if not (values.in_colour and _colours_are_classes(files, values)):
            raise MMOrbitError(
                f'{files[0]} and the other masks do not say what their values mean. '
                'Pass --mask-ids class or --mask-ids instance.'
            )
        message = 'each colour is a class; name them in labelmap.txt, as in ship:255,0,0'
        folder.findings.warn('unnamed classes', files[0].parent, message)
    if len(values.used) > MAX_CLASSES:
        raise MMOrbitError(
            f'The masks under {folder.root} hold {len(values.used)} values, too many for classes. '
            'Save them without smoothing, or pass --mask-ids instance.'
        )
    return True


def _colours_are_classes(files: list[Path], values: MaskValues) -> bool:
    """So they are if one of them often covers several patches, as an instance's seldom does."""
    from scipy import ndimage

    seen, in_pieces = Counter[int](), Counter[int]()
    for path in files[:: len(files) // 50 + 1] if len(values.used) <= MAX_CLASSES else ():
        ids = values.read(path)
        for value in values.of_file[path] - {0}:
            seen[value] += 1
            in_pieces[value] += ndimage.label(ids == value, np.ones((3, 3)))[1] > 1
    return any(2 * in_pieces[value] >= seen[value] > 1 for value in seen)


def _names(values: MaskValues, listed: ClassList | None, by_class: bool) -> dict[int, str]:
    """The class of each value; empty for those that are none."""
    classes = _classes_in(listed)
    if listed and listed.colours and values.in_colour and by_class:
        names = listed.colours
    elif len(classes) < 2 and (len(values.used) == 1 or not by_class):
        return dict.fromkeys(values.used, [*classes, UNNAMED_CLASS][0]) | {0: ''}
    elif not listed:
        names = {value: _spelt(value, values) for value in values.used}
    elif values.in_colour:
        raise ValueError(
            f'is in colour, but {listed.file.name} has none; write its lines as ship:255,0,0'
        )
    else:
        names = _by_id(listed, values.used) | {0: ''}
    void = VOID_COLOUR if values.in_colour else VOID
    names = {0: '', void: ''} | names | ({} if listed else {void: ''})
    return {value: '' if NO_CLASS.fullmatch(name) else name for value, name in names.items()}


def _by_id(listed: ClassList, used: set[int]) -> dict[int, str]:
    """Without numbers, ids count from 1, after a first line that names the background."""
    if listed.numbered or NO_CLASS.fullmatch(listed.names.get(0, '')):
        return listed.names
    names = {number + 1: name for number, name in listed.names.items() if number >= 0}
    if max(names) not in used and used - {VOID}:
        raise ValueError(
            f'no mask has the value {max(names)}, so {listed.file.name} may count from 0 or 1; '
            'make its first line background, or number its lines'
        )
    return names


def _classes_in(listed: ClassList | None) -> list[str]:
    return (
        [name for name in listed.names.values() if not NO_CLASS.fullmatch(name)] if listed else []
    )


def _spelt(value: int, values: MaskValues) -> str:
    return f'#{value:06x}' if values.in_colour else str(value)


def _regions(
    ids: np.ndarray, by_class: bool, instances: Path | None
) -> Iterator[tuple[int, Target]]:
    """Each instance is one target, and so is each connected patch of a class that is in none."""
    from scipy import ndimage

    if instances:
        owners = read_ids(instances)[0]
        if owners.shape != ids.shape:
            raise ValueError(f'{instances} is of another size')
        for _, window, pixels in _values_in(np.where(ids > 0, owners, 0)):
            commonest = Counter(ids[window][pixels].tolist()).most_common(1)[0][0]
            yield commonest, of_pixels('', pixels, (window[1].start, window[0].start))
        ids = np.where(owners > 0, 0, ids)
    for value, window, pixels in _values_in(ids):
        patches, count = ndimage.label(pixels, np.ones((3, 3))) if by_class else (pixels * 1, 1)
        if count > MAX_REGIONS:
            raise ValueError(f'over the limit of {MAX_REGIONS:,} separate regions')
        for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
            corner = (window[1].start + columns.start, window[0].start + rows.start)
            yield value, of_pixels('', patches[rows, columns] == number, corner)


def _values_in(ids: np.ndarray) -> Iterator[tuple[int, tuple[slice, slice], np.ndarray]]:
    """Each value above 0, the window round it, and its pixels there."""
    from scipy import ndimage

    present = np.unique(ids[ids > 0])
    windows = ndimage.find_objects(np.searchsorted(present, ids, side='right'))
    for value, window in zip(present.tolist(), windows, strict=True):
        yield value, window, ids[window] == value
