"""Mask images, whose values are class ids or instance ids."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from mmorbit.data.files import read_lines
from mmorbit.data.folder import MASK_SUFFIX, Folder, LabelOptions
from mmorbit.data.formats.yolo import NAME_LISTS
from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import read_ids
from mmorbit.ops.outlines import rings_of_shape, shape_of_mask
from mmorbit.structures import UNNAMED_CLASS, Claim, Target

VOID = 255  # Pascal's mark for borders, when a mask set has other values too
MAX_CLASSES = 255
MAX_REGIONS = 100_000


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    names = _read_names(folder)
    values: set[int] = set()
    for path in files:
        with folder.findings.reading(path):
            if path.suffix.lower() in ('.jpg', '.jpeg'):
                raise ValueError('JPEG blurs ids; save masks as PNG')
            values.update(np.unique(read_ids(path)).tolist())
    if folder.findings.errors:
        return
    values.discard(0)
    by_class = _holds_class_ids(folder, files[0], values, names, options.mask_ids)
    if by_class and len(values) > MAX_CLASSES:
        raise MMOrbitError(
            f'The masks under {folder.root} hold {len(values)} values, too many for classes. '
            'Save them without smoothing, or pass --mask-ids instance.'
        )
    single = len(names) < 2 and (len(values) == 1 or not by_class)
    for path in files:
        with folder.findings.reading(path):
            ids, targets = read_ids(path), []
            if by_class and not single and VOID not in names and (ids == VOID).any():
                folder.findings.warn('void pixels', path, f'{VOID} is taken as unlabelled')
                ids = np.where(ids == VOID, 0, ids)
            for value, target in _regions(ids, by_class):
                label = names.get(1, UNNAMED_CLASS) if single else _class_name(value, names)
                targets.append(replace(target, label=label))
            if image := folder.image_for(path, MASK_SUFFIX.sub('', path.stem)):
                yield Claim(path, image, targets, (ids.shape[1], ids.shape[0]))


def _read_names(folder: Folder) -> dict[int, str]:
    """Ids count from 1, after a first line that names the background, if there is one."""
    for path in folder.files:
        if path.name.lower() in NAME_LISTS:
            with folder.findings.reading(path):
                lines = [line for _, line in read_lines(path)]
                first = lines[0].strip('_').lower() == 'background'
                return dict(enumerate(lines[first:], 1))
    return {}


def _holds_class_ids(
    folder: Folder, example: Path, values: set[int], names: dict[int, str], told: str | None
) -> bool:
    where = '/'.join(folder.folders_of(example))
    if told == 'instance' or (not told and ('instance' in where or 'object' in where)):
        if len(names) > 1:
            raise MMOrbitError(
                f'{example} has instance ids, which cannot tell {len(names)} classes apart. '
                'Use class ids or COCO labels.'
            )
        return False
    if told or len(values) <= 1 or len(names) > 1 or 'class' in where:
        return True
    raise MMOrbitError(
        f'{example} and the other masks do not say what their values mean. '
        'Pass --mask-ids class or --mask-ids instance.'
    )


def _class_name(value: int, names: dict[int, str]) -> str:
    if names and value not in names:
        raise ValueError(f'value {value} is not in the list of {len(names)} classes')
    return names.get(value, f'#{value:06x}' if value > 0xFFFF else str(value))


def _regions(ids: np.ndarray, by_class: bool) -> Iterator[tuple[int, Target]]:
    """Each instance id is one target, and so is each connected patch of a class id."""
    from scipy import ndimage

    present = np.unique(ids[ids > 0])
    dense = np.searchsorted(present, ids, side='right')
    for value, around in zip(present.tolist(), ndimage.find_objects(dense), strict=True):
        pixels = ids[around] == value
        patches, count = ndimage.label(pixels, np.ones((3, 3))) if by_class else (pixels * 1, 1)
        if count > MAX_REGIONS:
            raise ValueError(f'over the limit of {MAX_REGIONS:,} separate regions')
        for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
            shape = shape_of_mask(patches[rows, columns] == number)
            corner = (around[1].start + columns.start, around[0].start + rows.start)
            placed = shapely.transform(shape, np.array(corner).__add__)
            yield value, Target.outlined('', rings_of_shape(placed))
