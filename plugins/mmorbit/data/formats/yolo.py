"""YOLO text: a class number, then a box or a polygon in fractions of the image."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mmorbit.data.class_lists import ClassList, ClassLists
from mmorbit.data.files import read_lines
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import NUMBER, fields_of
from mmorbit.structures import Claim, Target, numbers

LARGEST_FRACTION = 2  # boxes may overhang, but more than this means pixels

Row = tuple[float, ...]


def could_be(line: str) -> bool:
    fields = fields_of(line)
    is_numbers = len(fields) > 4 and all(map(NUMBER.fullmatch, fields))
    return is_numbers and all(abs(float(field)) <= LARGEST_FRACTION for field in fields[1:9])


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    if not (lists := ClassLists(folder)):
        message = 'no data.yaml or classes.txt; classes are named by number'
        folder.findings.warn('unnamed classes', folder.root, message)
    rows: dict[Path, dict[int, Row]] = {path: {} for path in files}
    for path in files:
        with folder.findings.reading(path):
            for number, line in read_lines(path):
                with folder.findings.reading(path, f'line {number}'):
                    rows[path][number] = numbers(fields_of(line))
    told = any(settings.get('kpt_shape') for settings in folder.settings.values())
    if pose := told or _have_keypoints([row for some in rows.values() for row in some.values()]):
        folder.findings.warn('keypoints', folder.root, 'left out; the boxes are read')
    scored = next(
        (path for path in files if any(len(r) % 2 == 0 for r in rows[path].values())), None
    )
    if scored and not pose:
        message = "the last number of a line is taken for a detector's score, and left out"
        folder.findings.warn('scores', scored, message)

    for path in files:
        with folder.findings.reading(path):
            targets, listed = [], lists.of(path)
            for number, row in rows[path].items():
                with folder.findings.reading(path, f'line {number}'):
                    targets.append(_target(_label(row[0], listed), row[1:5] if pose else row[1:]))
            if image := folder.image_for(path, path.stem):
                yield Claim(path, image, targets, relative=True)


def _have_keypoints(rows: list[Row]) -> bool:
    """Whether all the lines are a box and then points, though no `kpt_shape` says so."""
    if len({len(row) for row in rows}) != 1 or (length := len(rows[0]) - 5) < 2:
        return False
    boxes, rest = np.hsplit(np.array(rows)[:, 1:], [4])
    if length % 3 == 0 and np.isin(rest[:, 2::3], (0, 1, 2)).all() and rest[:, 2::3].any():
        return True  # each point is followed by whether it is visible
    # A polygon's second point lies as near its first as the others do; a width and height do not.
    points = np.hstack([boxes[:, 2:], rest[:, : length // 2 * 2]]).reshape(len(rows), -1, 2)
    inside = (abs(points - boxes[:, None, :2]) <= boxes[:, None, 2:] / 2 + 0.01).all(axis=2)
    return bool(length % 2 == 0 and inside[:, 1:].all() and inside[:, 0].mean() < 0.5)


def _label(index: float, listed: ClassList | None) -> str:
    if not index.is_integer() or index < 0 or (listed and index not in listed.names):
        raise ValueError(f'class {index:g} is not in the list of names')
    name = listed.names[int(index)] if listed else str(int(index))
    if listed and name.startswith('_') and name.strip('_') in ('background', 'ignore'):
        raise ValueError(
            f'class {index:g} is {name}; if numbers start at the first real class, take that line '
            f'out of {listed.file.name}'
        )
    return name


def _target(label: str, values: Row) -> Target:
    if len(values) < 4:
        raise ValueError(f'{len(values)} coordinates make neither a box nor a polygon')
    if len(values) % 2:
        if not 0 < values[-1] <= 1:
            raise ValueError(
                f'its last number, {values[-1]:g}, is no score. Remove a track id, or give a '
                'turned box as four corners'
            )
        values = values[:-1]
    if max(map(abs, values)) > LARGEST_FRACTION:
        raise ValueError('coordinates must be fractions of the image, and these look like pixels')
    if len(values) > 4:
        return Target.outlined(label, [values])
    x, y, width, height = values
    return Target(label, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
