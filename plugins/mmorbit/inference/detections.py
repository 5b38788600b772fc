"""What a model finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

from mmorbit.ops.outlines import shape_of_mask
from mmorbit.structures import Box, Instances, Mask


@dataclass(frozen=True)
class Detection:
    """`box` is (x1, y1, x2, y2) in the image's own pixels.

    A model of rotated boxes also gives `corners`, the x and y of each of four, clockwise.
    A mask model also gives `mask`, cut to its true pixels, whose first lies at `mask_corner`.
    `length` and `width` are in metres, and `axis` in degrees clockwise from north, on a
    georeferenced image; on any other they are in pixels and from the top.
    On a map, a ship model also gives the `zone` (sea, shore, inland or land), and
    `shore_distance` in metres, which is negative on what the coastline takes for land.
    In a video, `track` is the id that it keeps from frame to frame.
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
    corners: tuple[float, ...] | None = None
    zone: str | None = None
    shore_distance: int | None = None
    track: int | None = None

    @cached_property
    def shape(self) -> shapely.Geometry:
        """The mask's outline, or the rotated box, or else the upright one."""
        if self.corners:
            return shapely.Polygon(np.reshape(self.corners, (4, 2)))
        if self.mask is None:
            return shapely.box(*self.box)
        return translate(shape_of_mask(self.mask), *self.mask_corner)

    @property
    def centre(self) -> np.ndarray:
        return np.reshape(self.box, (2, 2)).mean(axis=0)

    @property
    def placed_mask(self) -> Mask | None:
        if self.mask is None:
            return None
        (x, y), (rows, columns) = self.mask_corner, self.mask.shape
        return Mask((x, y, x + columns, y + rows), self.mask)

    def whole_mask(self, height: int, width: int) -> np.ndarray:
        """The mask over an image of this size."""
        if not (mask := self.placed_mask):
            raise ValueError('This model gives boxes only.')
        return mask.within((0, 0, width, height))


def detections_of(found: Instances, classes: Sequence[str]) -> list[Detection]:
    more: list[dict[str, Any]] = [{'corners': tuple(row)} for row in found.corners.tolist()]
    more += [{'mask': mask.pixels, 'mask_corner': mask.window[:2]} for mask in found.masks]
    columns = (found.labels, found.scores.tolist(), found.boxes.tolist(), more or [{}] * len(found))
    return [
        Detection(classes[label], score, tuple(box), **rest)
        for label, score, box, rest in zip(*columns, strict=True)
    ]
