"""Targets from the shapes that several formats have."""

import cmath
import re
from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from mmorbit.ops.outlines import rings_of_shape, shape_of_mask
from mmorbit.structures import Box, Target

NUMBER = re.compile(r'[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?')


def fields_of(line: str) -> list[str]:
    """Between spaces, a comma in a number is its decimal mark; otherwise commas part the fields."""
    words = line.replace(';', ' ').split()
    if len(words) < 5 or words[0].endswith(','):
        return line.replace(',', ' ').replace(';', ' ').split()
    return [word.replace(',', '.') if NUMBER.fullmatch(word) else word for word in words]


def turned_points(points: Iterable[Sequence[float]], box: Box, radians: float) -> list[float]:
    """As a ring, turned about the middle of `box`: clockwise, with y running down."""
    middle, turn = complex(box[0] + box[2], box[1] + box[3]) / 2, cmath.rect(1, radians)
    moved = (middle + (complex(*point) - middle) * turn for point in points)
    return [value for point in moved for value in (point.real, point.imag)]


def turned_box(label: str, box: Box, radians: float) -> Target:
    """Its four corners are its outline."""
    x1, y1, x2, y2 = box
    corners = [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
    return Target.outlined(label, [turned_points(corners, box, radians)])


def of_pixels(label: str, pixels: np.ndarray, corner: Sequence[float]) -> Target:
    placed = shapely.transform(shape_of_mask(pixels), np.array(corner).__add__)
    return Target.outlined(label, rings_of_shape(placed))


def joined(parts: Sequence[Target]) -> Target:
    box = Target.outlined('', [part.box for part in parts]).box
    return Target(parts[0].label, box, tuple(ring for part in parts for ring in part.outline))
