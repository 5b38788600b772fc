"""The level of the quiet background around each place in a scene. An amplitude of 0 is no data."""

from collections.abc import Callable, Iterator
from itertools import batched

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mmorbit.structures import Window

BLOCK = 32  # pixels; the lengths below are in blocks
SPAN, STRIDE, MARGIN = 16, 4, 3
QUIETEST_BLOCKS = 10  # per cent; so the level is the water's even if most of a span is land
NARROW_REACH, MAX_OVER_DARKEST = 3, 1.5  # a river is under a tenth of any span
SURFACE_REACH, EVENNESS, MAX_UNDER_SURFACE = 2, 1.25, 1.25
NOISE_UNDER_SURFACE = 30  # 30 dB under an even surface, there is only a swath's border
BRIGHT_GREY = 100  # no target could stand out from this in 8 bits
SPECKS_OVER_CLUTTER, SHAPES_OVER_CLUTTER = 4, 16  # of what shows in water that is clipped to black
# A large scene's blocks are measured on their middle rows, many blocks at a time.
LARGE_SCENE, MEASURED_ROWS, BLOCKS_AHEAD = 1536**2, 8, 128
STRIP_PIXELS = 2**17  # what stays in a processor's cache

Reader = Callable[[Window], np.ndarray]


class ClutterMap:
    """Blocks are measured when first needed. A pixel's level is the same in every window.

    No level is under `least`. `eight_bit` amplitudes may have been clipped at either end.
    """

    def __init__(self, width: int, height: int, least: float = 0, eight_bit: bool = False) -> None:
        self.least, self.eight_bit = least, eight_bit
        self.is_large = width * height > LARGE_SCENE
        self.ys, self.xs = _edges(height), _edges(width)
        self.blocks = np.full((3, len(self.ys) - 1, len(self.xs) - 1), np.nan, np.float32)

    def levels(self, window: Window, read: Reader) -> Iterator[tuple[slice, np.ndarray]]:
        """Strips of the window's rows, and their pixels' levels. `read` gives amplitudes."""
        x1, y1, x2, y2 = window
        _, height, width = self.blocks.shape
        (rows, down), (columns, across) = _between(y1, y2, height), _between(x1, x2, width)
        grid = self._of_blocks(
            np.arange(rows[0], rows[-1] + 2), np.arange(columns[0], columns[-1] + 2), read
        )
        columns, rows = columns - columns[0], rows - rows[0]
        lines = grid.take(columns, axis=1) + across * np.diff(grid).take(columns, axis=1)
        slopes, step = np.diff(lines, axis=0), STRIP_PIXELS // (x2 - x1) + 1
        for strip in (slice(top, top + step) for top in range(0, y2 - y1, step)):
            levels = slopes[rows[strip]]
            levels *= down[strip, None]
            levels += lines[rows[strip]]
            yield strip, levels

    def _of_blocks(self, rows: np.ndarray, columns: np.ndarray, read: Reader) -> np.ndarray:
        _, height, width = self.blocks.shape
        rows, columns = rows.clip(max=height - 1), columns.clip(max=width - 1)
        tops, lefts = _span_starts(rows, height), _span_starts(columns, width)
        top, left = max(tops[0] - MARGIN, 0), max(lefts[0] - MARGIN, 0)
        region = np.s_[top : tops[-1] + SPAN + MARGIN, left : lefts[-1] + SPAN + MARGIN]
        self._measure(*region, read)
        blocks = self.blocks[:, *region]
        values = np.maximum(_clutter_of(blocks, self.eight_bit), self.least)
        surfaces = _surfaces(np.where(self.eight_bit & (values > BRIGHT_GREY), np.nan, values))
        quiet, noise = _of_spans(values, surfaces, tops - top, lefts - left)

        own = np.ix_(rows - top, columns - left)
        darkest = _spread(values, NARROW_REACH, np.fmin)[own]
        clean = _spread(values, NARROW_REACH + 1, np.fmin)[own] >= noise
        levels = np.where(clean, np.fmin(quiet, MAX_OVER_DARKEST * darkest), quiet)
        # Short of a surface's own edge, which may be a shore with a ship moored at it.
        surface = _spread(surfaces, SURFACE_REACH - 1, np.fmax)[own]
        levels = np.fmax(levels, surface / MAX_UNDER_SURFACE)
        scraps = np.maximum(_spread(blocks[0], 1, np.fmax)[own], self.least)
        return np.where(levels > 0, levels, np.where(scraps > 0, scraps, 1)).astype(np.float32)

    def _measure(self, rows: slice, columns: slice, read: Reader) -> None:
        """Two threads may measure a block at once, and then write the same."""
        if not self.is_large:
            if np.isnan(self.blocks).any():
                whole = read((0, 0, int(self.xs[-1]), int(self.ys[-1])))
                self.blocks[:] = _measures(whole, self.ys[:-1], self.xs[:-1])
            return
        last = min(columns.stop, len(self.xs) - 1)
        for start in range(columns.start // BLOCKS_AHEAD * BLOCKS_AHEAD, last, BLOCKS_AHEAD):
            blocks = self.blocks[:, :, start : start + BLOCKS_AHEAD]
            xs = self.xs[start : start + BLOCKS_AHEAD + 1]
            unknown = rows.start + np.flatnonzero(np.isnan(blocks[:, rows]).any(axis=(0, 2)))
            for some in batched(unknown.tolist(), SPAN, strict=False):
                count = min(MEASURED_ROWS, int(self.ys[-1]))
                tops = [int(self.ys[row] + self.ys[row + 1] - count) // 2 for row in some]
                lines = np.vstack([read((int(xs[0]), y, int(xs[-1]), y + count)) for y in tops])
                blocks[:, some] = _measures(lines, np.arange(0, len(lines), count), xs[:-1] - xs[0])


def clutter_level(amplitudes: np.ndarray) -> float:
    """One level for a whole image, from the blocks that are mostly data; 0 if there is none."""
    means, shares, _ = _measures(amplitudes, *(_edges(side)[:-1] for side in amplitudes.shape))
    filled = means[shares >= 0.5]
    return float(np.percentile(filled, QUIETEST_BLOCKS)) if len(filled) else 0.0


def black_share(grey: np.ndarray) -> float:
    """Of the blocks that show anything in 8 bits, those that are water clipped to black."""
    blocks = _measures(grey, *(_edges(side)[:-1] for side in grey.shape))
    black = (blocks[1] < 0.5) & (_clutter_of(blocks, True) > 0)
    return black.sum() / max(np.count_nonzero(blocks[1]), 1)


def _edges(side: int) -> np.ndarray:
    """The last block takes what is left over."""
    return np.r_[0 : max(side - BLOCK, 0) + 1 : BLOCK, side]


def _between(first: int, last: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the last block's centre before it, and how far it is towards the next."""
    places = ((np.arange(first, last) + 0.5) / BLOCK - 0.5).clip(0, count - 1)
    return places.astype(int), (places % 1).astype(np.float32)


def _span_starts(blocks: np.ndarray, count: int) -> np.ndarray:
    """A span keeps within the scene, so a chip has only one."""
    return ((blocks - (SPAN - STRIDE) // 2) // STRIDE * STRIDE).clip(0, max(count - SPAN, 0))


def _measures(amplitudes: np.ndarray, tops: np.ndarray, lefts: np.ndarray) -> np.ndarray:
    """Of each block: its data's mean, its share of data, and the share of that beside a gap."""

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.add.reduceat(values, lefts, 1, np.float32), tops, 0)

    areas = np.outer(
        *map(np.diff, (np.r_[tops, len(amplitudes)], np.r_[lefts, amplitudes.shape[1]]))
    )
    counts, loose = areas, np.zeros(areas.shape)
    if not (data := amplitudes > 0).all():
        counts = sums(data)
        if (2 * counts < areas).any():
            ends = np.zeros_like(data)
            ends[:, 1:] = data[:, 1:] > data[:, :-1]
            ends[:, lefts] = False
            loose = np.where(2 * counts < areas, sums(ends), 0)
    return np.array([sums(amplitudes) / counts.clip(1), counts / areas, loose / counts.clip(1)])


def _clutter_of(blocks: np.ndarray, eight_bit: bool) -> np.ndarray:
    """Each block's own, or NaN. One that is mostly 0 is at the edge of fill, or is black water."""
    means, shares, loose = blocks
    filled, specks = shares >= 0.5, loose > 1 / 3
    at_edge = _spread(filled & ~(eight_bit & (means > BRIGHT_GREY)), 1, np.maximum)
    black = (shares > 0) & ~at_edge & (eight_bit | specks)
    dimming = np.maximum(shares, 1 / np.where(specks, SPECKS_OVER_CLUTTER, SHAPES_OVER_CLUTTER))
    return np.where(filled, means, np.where(black, means * dimming, np.nan)).astype(np.float32)


def _surfaces(values: np.ndarray) -> np.ndarray:
    """The level of the blocks around each, where they are even, as open water is; else NaN.

    A quarter of them may hold targets. Blocks that are exactly alike are fill, with no speckle.
    """
    side = 2 * SURFACE_REACH + 1
    if min(values.shape) < side:
        return np.full_like(values, np.nan)
    around = sliding_window_view(values, (side, side))
    ordered = np.sort(around.reshape(*around.shape[:2], -1))
    low, high = ordered[..., 0], ordered[..., 3 * side**2 // 4]
    even = (low < high) & (high < EVENNESS * low)
    return np.pad(np.where(even, low, np.nan), SURFACE_REACH, 'edge')


def _of_spans(
    values: np.ndarray, surfaces: np.ndarray, tops: np.ndarray, lefts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The quiet level of the span at each top and left, and the level that noise is under."""
    (tops, rows), (lefts, columns) = (np.unique(one, return_inverse=True) for one in (tops, lefts))

    def spans(grid: np.ndarray) -> np.ndarray:
        views = sliding_window_view(grid, np.minimum(grid.shape, SPAN))
        return views[np.ix_(tops, lefts)].reshape(len(tops), len(lefts), -1)

    noise = spans(np.nan_to_num(surfaces)).max(axis=2, keepdims=True) / NOISE_UNDER_SURFACE
    clean = spans(_spread(values, 1, np.fmin)) >= noise  # a block beside noise has some in it
    ordered = np.sort(np.where(clean, spans(values), np.nan))
    counts = (ordered > 0).sum(axis=2, keepdims=True)
    place = (counts - 1).clip(0) * QUIETEST_BLOCKS / 100
    low, high = (
        np.take_along_axis(ordered, end(place).astype(int), 2) for end in (np.floor, np.ceil)
    )
    each = (rows[:, None], columns, 0)
    return (low + place % 1 * (high - low))[each], noise[each]


def _spread(grid: np.ndarray, reach: int, extreme: np.ufunc) -> np.ndarray:
    """The least or greatest within `reach`. scipy's filters take long to import."""
    for _ in 'xy':
        source, grid = grid.T, grid.T.copy()
        for step in range(1, reach + 1):
            extreme(grid[step:], source[:-step], out=grid[step:])
            extreme(grid[:-step], source[step:], out=grid[:-step])
    return grid
