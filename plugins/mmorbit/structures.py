"""The types that every package shares."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

Box = tuple[float, float, float, float]
Window = tuple[int, int, int, int]  # x1, y1, x2, y2
SPLITS = ('train', 'val', 'test')
UNNAMED_CLASS = 'object'


def centres_of(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


@dataclass(frozen=True, eq=False)
class Mask:
    """The `pixels` of a `window` of an image, outside which it is empty."""

    window: Window
    pixels: np.ndarray

    def within(self, window: Window) -> np.ndarray:
        """Its pixels over any other window."""
        first, last = np.reshape(window, (2, 2)) - self.window[:2]
        placed = np.zeros((last - first)[::-1], bool)
        (x1, y1), (x2, y2) = np.clip([first, last], 0, self.pixels.shape[::-1])
        x, y = np.maximum(-first, 0)
        placed[y : y + y2 - y1, x : x + x2 - x1] = self.pixels[y1:y2, x1:x2]
        return placed

    def moved(self, x: int, y: int) -> Mask:
        x1, y1, x2, y2 = self.window
        return Mask((x1 + x, y1 + y, x2 + x, y2 + y), self.pixels)


@dataclass(frozen=True, eq=False)
class Instances:
    """The targets or detections of one image: arrays with a row for each, or with none.

    `boxes` are x1, y1, x2, y2 in pixels, and `labels` index the classes. `corners` are the x and y
    of a rotated box's four, in order. `masks` holds a `Mask` for each, and `outlines` a shapely
    geometry, which only `ops.motion` moves. Nothing is learnt or scored in `crowds`.
    """

    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    labels: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    corners: np.ndarray = field(default_factory=lambda: np.zeros((0, 8)))
    masks: np.ndarray = field(default_factory=lambda: np.zeros(0, object))
    outlines: np.ndarray = field(default_factory=lambda: np.zeros(0, object))
    crowds: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Any) -> Self:
        """By a slice, numbers or flags."""
        return replace(self, **{name: one[rows] for name, one in vars(self).items() if len(one)})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        return cls(**{name: np.concatenate(column) for name, column in columns.items()})

    @property
    def polygons(self) -> np.ndarray:
        return np.asarray(shapely.polygons(self.corners.reshape(-1, 4, 2)))

    @property
    def areas(self) -> np.ndarray:
        """Of the masks, or else of the rotated boxes, or else of the upright ones."""
        if len(self.corners):
            return np.asarray(shapely.area(self.polygons))
        if len(self.masks):
            return np.array([np.count_nonzero(mask.pixels) for mask in self.masks])
        return np.asarray((self.boxes[:, 2:] - self.boxes[:, :2]).prod(axis=1))

    def shared_with(self, other: Instances) -> np.ndarray:
        """The area that each has in common with the same row of `other`."""
        if len(self.corners):
            return np.asarray(shapely.area(self.polygons & other.polygons))
        if len(self.masks):
            pairs = zip(self.masks, other.masks, strict=True)
            return np.array([(one.pixels & two.within(one.window)).sum() for one, two in pairs])
        inside = self.boxes.clip(other.boxes[:, [0, 1, 0, 1]], other.boxes[:, [2, 3, 2, 3]])
        return Instances(inside).areas

    def ranked(self) -> Self:
        return self[np.argsort(-self.scores, kind='stable')]

    def moved(self, x: int, y: int) -> Self:
        masks = np.array([mask.moved(x, y) for mask in self.masks], object)
        boxes, corners = self.boxes + np.tile([x, y], 2), self.corners + np.tile([x, y], 4)
        return replace(self, boxes=boxes, corners=corners, masks=masks)

    def clipped(self, window: Window) -> Self:
        return replace(self, boxes=self.boxes.clip(window[:2] * 2, window[2:] * 2))

    def within(self, window: Window) -> Self:
        """Those with some of their box in `window`, which is cut to that."""
        cut = self.clipped(window)
        return cut[(cut.boxes[:, :2] < cut.boxes[:, 2:]).all(axis=1)]

    def with_masks(self, masks: Sequence[Mask | None]) -> Self:
        """Those with None are dropped."""
        present = np.array([mask is not None for mask in masks], bool)
        return replace(self, masks=np.array(masks, object))[present]


@dataclass(frozen=True, slots=True)
class Target:
    """`box` is (x1, y1, x2, y2) and each ring of `outline` is (x, y, x, y, ...), in pixels.

    A `crowd` is a region in which nothing is learnt or scored. A rendered target has `runs`, its
    mask as compressed COCO run lengths, in place of an outline. `corners` are those of a rotated
    box that is labelled beside the outline.
    """

    label: str
    box: Box
    outline: tuple[tuple[float, ...], ...] = ()
    crowd: bool = False
    runs: str = ''
    corners: tuple[float, ...] = ()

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

    def instances(self, class_numbers: Mapping[str, int]) -> Instances:
        return Instances(
            np.array([target.box for target in self.targets], float).reshape(-1, 4),
            np.array([class_numbers[target.label] for target in self.targets], int),
            crowds=np.array([target.crowd for target in self.targets], bool),
        )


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
    given: list[Any] = list(values)
    try:
        parsed = tuple(map(float, given))
    except ValueError:
        if odd := [one for one in given if re.fullmatch(r'\s*-?[\d.]*,[\d,.]+\s*', str(one))]:
            raise ValueError(f'{odd[0]} has a comma; write decimals with a point') from None
        raise
    if not all(map(math.isfinite, parsed)):
        raise ValueError('a coordinate is not a finite number')
    return parsed


def class_name(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(f'{value!r} is no class name')
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def stated_size(width: object, height: object) -> tuple[int, int] | None:
    """Tools write 0, or nothing, for a size that they do not know."""
    across, down = (round(side) for side in numbers([width or 0, height or 0]))
    return (across, down) if across and down else None
