"""The types that every package shares."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Box = tuple[float, float, float, float]
Window = tuple[int, int, int, int]  # x1, y1, x2, y2
SPLITS = ('train', 'val', 'test')
UNNAMED_CLASS = 'object'


@dataclass(frozen=True, slots=True)
class Target:
    """`box` is (x1, y1, x2, y2) and each ring of `outline` is (x, y, x, y, ...), in pixels.

    A `crowd` is a region in which nothing is learnt or scored. A rendered target has `runs`, its
    mask as compressed COCO run lengths, in place of an outline.
    """

    label: str
    box: Box
    outline: tuple[tuple[float, ...], ...] = ()
    crowd: bool = False
    runs: str = ''

    @classmethod
    def outlined(cls, label: str, rings: Iterable[Iterable[object]]) -> Target:
        outline = tuple(numbers(ring) for ring in rings)
        if not outline or any(len(ring) % 2 or not ring for ring in outline):
            raise ValueError('a polygon needs pairs of coordinates')
        xs, ys = ([value for ring in outline for value in ring[axis::2]] for axis in (0, 1))
        return cls(label, (min(xs), min(ys), max(xs), max(ys)), outline)


@dataclass(frozen=True, slots=True)
class LabelledImage:
    """`upright` applies EXIF rotation; `region` is the part to use, if not all of the image."""

    file: str
    width: int
    height: int
    targets: tuple[Target, ...]
    split: str = ''
    upright: bool = True
    region: Window | None = None

    @property
    def extent(self) -> Window:
        return self.region or (0, 0, self.width, self.height)


@dataclass(frozen=True, slots=True)
class Claim:
    """What a label file says about an image, before anyone has opened that image.

    `size` is the width and height that it states; `relative` coordinates run from 0 to 1.
    """

    source: Path
    image: Path
    targets: Sequence[Target] = ()
    size: tuple[int, int] | None = None
    relative: bool = False
    split: str = ''


def numbers(values: Iterable[object]) -> tuple[float, ...]:
    parsed = tuple(float(value) for value in values)  # type: ignore[arg-type]
    if not all(map(math.isfinite, parsed)):
        raise ValueError('a coordinate is not a finite number')
    return parsed


def class_name(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(f'{value!r} is no class name')
    return str(value)


def stated_size(width: object, height: object) -> tuple[int, int] | None:
    """Tools write 0, or nothing, for a size that they do not know."""
    across, down = (round(side) for side in numbers([width or 0, height or 0]))
    return (across, down) if across and down else None
