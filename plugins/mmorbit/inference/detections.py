"""What a model finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from shapely.affinity import translate

from mmorbit.ops.outlines import shape_of_mask
from mmorbit.structures import Box


@dataclass(frozen=True)
class Detection:
    """`box` is (x1, y1, x2, y2) in the image's own pixels.

    A mask model also gives `mask`, cut to its true pixels, whose first lies at `mask_corner`.
    `length` and `width` are in metres, and `axis` in degrees clockwise from north, on a
    georeferenced image; on any other they are in pixels and from the top.
    """

    label: str
    score: float
    box: Box
    mask: np.ndarray | None = field(default=None, repr=False, compare=False)
    mask_corner: tuple[int, int] = (0, 0)
    length: float | None = None
    width: float | None = None
    axis: float | None = None
    longitude: float | None = None
    latitude: float | None = None
    footprint: shapely.Geometry | None = field(default=None, repr=False, compare=False)

    @cached_property
    def shape(self) -> shapely.Geometry:
        """The mask's outline, or else the box."""
        if self.mask is None:
            return shapely.box(*self.box)
        return translate(shape_of_mask(self.mask), *self.mask_corner)

    @property
    def centre(self) -> np.ndarray:
        return np.reshape(self.box, (2, 2)).mean(axis=0)

    def moved(self, x: int, y: int) -> Detection:
        x1, y1, x2, y2 = self.box
        corner = (self.mask_corner[0] + x, self.mask_corner[1] + y)
        return replace(self, box=(x1 + x, y1 + y, x2 + x, y2 + y), mask_corner=corner)

    def whole_mask(self, height: int, width: int) -> np.ndarray:
        """The mask over an image of this size."""
        if self.mask is None:
            raise ValueError('This model gives boxes only.')
        (x, y), (rows, columns) = self.mask_corner, self.mask.shape
        return np.pad(self.mask, ((y, height - y - rows), (x, width - x - columns)))


def boxes_within(boxes: np.ndarray, height: int, width: int) -> Iterator[tuple[int, Box]]:
    """Each box's number and its part inside an image, if it has one."""
    for number, (x1, y1, x2, y2) in enumerate(boxes.clip(0, (width, height) * 2).tolist()):
        if x1 < x2 and y1 < y2:
            yield number, (x1, y1, x2, y2)
