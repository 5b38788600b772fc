"""Default boxes: their shapes, how many targets they reach, and fitting them to those targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

PAPER_SCALE_RANGE = (0.2, 0.9)
PAPER_RATIOS = (1, 2, 6, 1 / 2, 1 / 6)
MATCH_IOU = 0.5
SCALES_A_MAP = 3
CELLS_A_TARGET = 3  # a map serves targets from this many cells across to twice as many
WORTHWHILE_GAIN = 0.02  # in coverage, for a finer map or more ratios to pay their way
MAX_BOXES_FITTED = 5000


@dataclass(frozen=True)
class AnchorLayout:
    """`maps` are the maps' sides in cells. Without `scales`, the paper's rule gives them."""

    input_size: int
    maps: tuple[int, ...]
    ratios: tuple[float, ...]
    scales: tuple[tuple[float, ...], ...] | None = None
    scale_range: tuple[float, float] = PAPER_SCALE_RANGE

    @property
    def shapes(self) -> np.ndarray:
        return (
            box_shapes(len(self.maps), self.ratios, self.scale_range, self.scales) * self.input_size
        )


PAPER_LAYOUT = AnchorLayout(600, (38, 19, 10, 5, 3, 1), PAPER_RATIOS)


def box_shapes(
    levels: int,
    ratios: Sequence[float],
    scale_range: tuple[float, float],
    scales: Sequence[Sequence[float]] | None,
) -> np.ndarray:
    """Widths and heights as fractions of the image, shaped (levels, boxes in a cell, 2)."""
    stretch = np.sqrt(np.asarray(ratios))[:, None] ** [1, -1]
    if scales is not None:
        return (np.asarray(scales)[..., None, None] * stretch).reshape(levels, -1, 2)
    smallest, largest = scale_range
    even = smallest + (largest - smallest) / (levels - 1) * np.arange(levels + 1)
    between = np.sqrt(even[:-1] * even[1:])[:, None, None].repeat(2, axis=2)
    return np.concatenate([even[:-1, None, None] * stretch, between], axis=1)


def coverage(boxes: np.ndarray, layout: AnchorLayout) -> float:
    """The share of (centre x, centre y, width, height) rows that a placed anchor reaches."""
    centres, sides, best = boxes[:, :2], boxes[:, 2:], np.zeros(len(boxes))
    for cells, shapes in zip(layout.maps, layout.shapes, strict=True):
        step = layout.input_size / cells
        distance = abs(centres % step - step / 2)  # the nearest cell overlaps most
        for shape in shapes:
            common = np.clip((sides + shape) / 2 - distance, 0, np.minimum(sides, shape)).prod(1)
            best = np.maximum(best, common / (sides.prod(1) + shape.prod() - common))
    return float(np.mean(best >= MATCH_IOU))


def fit_layout(boxes: np.ndarray, input_size: int) -> AnchorLayout:
    """The cheapest layout that no dearer one clearly beats."""
    boxes = boxes[:: -(-len(boxes) // MAX_BOXES_FITTED)]
    layouts = [_fit(boxes, input_size, stride, ratios) for stride in (16, 8) for ratios in (3, 5)]
    reached = [coverage(boxes, layout) for layout in layouts]
    return next(
        layout
        for layout, share in zip(layouts, reached, strict=True)
        if share >= max(reached) - WORTHWHILE_GAIN
    )


def _fit(boxes: np.ndarray, input_size: int, finest: int, ratio_count: int) -> AnchorLayout:
    widths, heights = boxes[:, 2:].T
    sizes = np.sqrt(widths * heights)
    levels = np.log2(sizes / (CELLS_A_TARGET * finest)).clip(min=0).astype(int)
    coarsest = max(finest * 2 ** levels.max(), 32)  # the neck adds at least one map
    strides = 2 ** np.arange(np.log2(finest), np.log2(coarsest) + 1)
    scales = []
    for level, stride in enumerate(strides):
        served = sizes[levels == level]
        if len(served) < SCALES_A_MAP:  # too few to go by, so span the map's range
            served = CELLS_A_TARGET * stride * np.geomspace(1, 2, 30)
        scales.append(_clusters(served / input_size, SCALES_A_MAP))
    maps = tuple(-(-input_size // int(stride)) for stride in strides)
    return AnchorLayout(input_size, maps, _clusters(widths / heights, ratio_count), tuple(scales))


def _clusters(values: np.ndarray, count: int) -> tuple[float, ...]:
    """One-dimensional k-means of the logarithms, from the quantiles, so it needs no seed."""
    logs = np.log(values)
    centres = np.quantile(logs, (np.arange(count) + 0.5) / count)
    for _ in range(20):
        nearest = abs(logs[:, None] - centres).argmin(axis=1)
        members = np.bincount(nearest, minlength=count)
        centres = np.where(members, np.bincount(nearest, logs, count) / members.clip(1), centres)
    return tuple(float(f'{value:.3g}') for value in np.exp(centres))
