"""What a scene's own values tell of how it is stored: fill, scaled decibels and bit depth."""

import math
from typing import NamedTuple

import numpy as np

from mmorbit.io.clutter import black_share, clutter_level

MIN_FILL_RUN, MIN_FILL_SHARE = 32, 0.1  # pixels, and of a side of the scene
MIN_FLOOR_SHARE, FLOOR_UNDER_CLUTTER = 0.002, 6
MIN_BLACK_SHARE, WHITE_OVER_WATER = 0.2, 8
TILE, MIN_TILES, MAX_TILES = 16, 8, 200
MAX_PLAIN_SPREAD = 1.2  # times the tiles' median
# Speckle has a long bright tail as amplitude, and a long dark one as decibels.
MAX_DECIBEL_SKEW, SKEW_ERROR, FILTERED_SKEW = -0.1, 0.3, 0.12
TARGET_SPREADS, MAX_FAINT = 5, 4  # over the clutter's mean
MIN_PILE = 5  # pixels
DECIBELS_BY_SKEW = 4.9  # the spread of speckle over its skew, whatever the number of looks
SPECKLE_DECIBELS = (2, 5.6)  # its spread in Sentinel-1's GRD, and in a single look
MAX_DECIBEL_SPREAD, MAX_DECIBEL_RANGE = 8, 100
STRETCHES = (30, 70)  # the decibels that 8 bits are made to span
DARKEST_INTEGER_MEDIAN, DARKEST_FLOAT_MEDIAN = -50, -150  # dB; floats may be uncalibrated
DEPTHS = (8, 10, 12, 14, 16)


class Speckle(NamedTuple):
    """Medians over small tiles."""

    mean: float = 0
    spread: float = 0
    skew: float = 0
    tiles: int = 0


def in_decibels(layer: np.ndarray, speckle: Speckle) -> bool:
    """Filtering leaves speckle no skew. Then the sign is targets that are faint and unclipped."""
    if not speckle.tiles or speckle.skew > FILTERED_SKEW:
        return False
    if speckle.skew < MAX_DECIBEL_SKEW - SKEW_ERROR / speckle.tiles**0.5:
        return True
    targets = layer[layer > speckle.mean + TARGET_SPREADS * speckle.spread]
    if not targets.size or _are_clipped(targets):
        return False
    return bool(targets.max() < MAX_FAINT * speckle.mean)


def _are_clipped(targets: np.ndarray) -> bool:
    """White need not be the type's largest value. A tail thins out; clipped values pile up."""
    top, near = ((targets > share * targets.max()).sum() for share in (0.97, 0.94))
    piled = top > 2 * (near - top) + MIN_PILE or targets.max() > 0.97 * np.iinfo(targets.dtype).max
    return bool(piled and top > 0.1 * targets.size)


def speckle_of(layer: np.ndarray) -> Speckle:
    """Tiles with fill or saturation are left out."""
    rows, columns = (side // TILE for side in layer.shape)
    tiles = layer[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE)
    for most in (MAX_TILES, 8 * MAX_TILES):  # a scene may be nearly all fill
        chosen = np.unique(np.linspace(0, rows * columns - 1, min(most, rows * columns), dtype=int))
        if len(chosen) < MIN_TILES:
            break
        values = tiles[chosen // columns, :, chosen % columns].reshape(len(chosen), -1)
        values = values[np.isfinite(values).all(axis=1)].astype(np.float64)
        low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
        values = values[((values == low) | (values == high)).mean(axis=1) < 0.1]
        if len(values) >= min(len(chosen), MAX_TILES) / 4 and len(values) >= MIN_TILES:
            means = values.mean(axis=1)
            squares = (values := values - means[:, None]) ** 2
            spreads = np.sqrt(squares.mean(axis=1))
            skews = (squares * values).mean(axis=1) / spreads**3
            plain = spreads <= MAX_PLAIN_SPREAD * np.median(spreads)  # with no target or shore
            mean, spread, skew = np.median(np.array([means, spreads, skews])[:, plain], axis=1)
            return Speckle(float(mean), float(spread), float(skew), int(plain.sum()))
    return Speckle()


def varied(layer: np.ndarray) -> np.ndarray:
    """The finite values, without fill of any value, which is the same as its neighbour."""
    kept = np.isfinite(layer) & (layer != 0)
    kept[:, 1:] &= layer[:, 1:] != layer[:, :-1]
    kept[1:] &= layer[1:] != layer[:-1]
    return layer[kept]


def decibel_step(layer: np.ndarray, integer: bool) -> float:
    """The decibels in one unit of a band that states no scale."""
    if not (values := varied(layer)).size:
        return 1
    speckle, (low, median, high) = speckle_of(layer), np.percentile(values, [1, 50, 99.9])
    if median < 0 or not integer:  # whole decibels, or tenths or hundredths of them
        darkest = DARKEST_INTEGER_MEDIAN if integer else DARKEST_FLOAT_MEDIAN
        excess = max(speckle.spread / MAX_DECIBEL_SPREAD, median / darkest, 1)
        return 10.0 ** -math.ceil(math.log10(excess))
    if speckle.spread <= MAX_DECIBEL_SPREAD and high - low <= MAX_DECIBEL_RANGE:
        return 1
    # A stretch between limits that are lost. The speckle is the one thing of known size.
    spread = float(np.clip(-speckle.skew * DECIBELS_BY_SKEW, *SPECKLE_DECIBELS))
    if not speckle.tiles:
        return float(np.mean(STRETCHES) / (high - low))
    least, most = (
        np.divide(STRETCHES, 255) if high <= 255 else (0, MAX_DECIBEL_RANGE / (high - low))
    )
    return float(np.clip(spread / speckle.spread, least, most))


def floor_of(amplitudes: np.ndarray) -> float:
    """The least amplitude if it is fill, which comes in runs far under the clutter; else 0."""
    least = amplitudes.min(where=amplitudes > 0, initial=np.inf)
    marked, runs = amplitudes == least, 0
    for lines in (marked, marked.T):
        whole = lines[: len(lines) // MIN_FILL_RUN * MIN_FILL_RUN]
        runs += whole.reshape(-1, MIN_FILL_RUN, lines.shape[1]).all(axis=1).sum()
    if runs * MIN_FILL_RUN < max(MIN_FLOOR_SHARE * marked.size, marked.sum() / 2):
        return 0
    clutter = clutter_level(np.where(amplitudes > least, amplitudes, 0))
    return float(least) if least * FLOOR_UNDER_CLUTTER < clutter else 0


def lift_of(grey: np.ndarray) -> float:
    """About what an 8-bit stretch took from every pixel, if it clipped the water to black."""
    clipped = np.count_nonzero(grey) < 0.9 * grey.size and black_share(grey) > MIN_BLACK_SHARE
    return float(grey.max()) / WHITE_OVER_WATER if clipped else 0


def border_values(layer: np.ndarray, amplitudes: np.ndarray) -> set[float]:
    """Stored values that run unchanged along the data's outer edge, as speckle never does.

    The darkest is left to `floor_of`, since it may be water.
    """
    found, data = set(), amplitudes > 0
    least = amplitudes.min(where=data, initial=np.inf)
    for turn in range(4):
        turned, inside = np.rot90(data, turn), np.rot90(amplitudes, turn)
        outermost = np.arange(len(turned)), turned.argmax(axis=1)
        line = np.rot90(layer, turn)[outermost]
        starts = np.flatnonzero(np.r_[True, line[1:] != line[:-1]])
        long = np.diff(np.r_[starts, len(line)]) >= max(MIN_FILL_RUN, MIN_FILL_SHARE * len(line))
        found |= set(line[starts[long & (inside[outermost][starts] > least)]].tolist())
    return found


def in_runs(marked: np.ndarray) -> np.ndarray:
    """Those that are one of three in a row or a column; an integer may equal fill by chance."""
    kept = np.zeros_like(marked)
    for source, target in ((marked, kept), (marked.T, kept.T)):
        middles = source[:-2] & source[1:-1] & source[2:]
        for start in range(3):
            target[start : start + len(middles)] |= middles
    return kept


def white_of(sample: np.ndarray, nodata: float | None) -> int:
    """A camera's 10, 12 or 14 bits are stored in 16."""
    if sample.dtype == np.uint8:
        return 255
    data = sample != nodata
    # 65535 is fill or a hot pixel unless other values come near it.
    brightest = sample.max(where=data & (sample < 65535), initial=0) or 65535
    return next(2**depth - 1 for depth in DEPTHS if brightest < 2**depth)
