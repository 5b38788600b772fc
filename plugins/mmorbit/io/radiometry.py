"""From stored values to what the network sees: SAR as amplitude over its clutter."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands

UNITS = ('amplitude', 'intensity', 'decibels')
UNIT_WORDS = {
    'decibels': {'db', 'decibel', 'decibels'},
    'amplitude': {'amplitude', 'magnitude'},
    'intensity': {'intensity', 'power', 'sigma0', 'gamma0', 'beta0'},
}
CO_POLARISED, CROSS_POLARISED = {'vv', 'hh'}, {'vh', 'hv'}
CEILING = 255.0
LOG_GAIN = CEILING / math.log1p(128)  # white is 42 dB over the clutter
BLOCK = 32
QUIETEST_BLOCKS = 10  # per cent; so the level is the water's even if most of a scene is land
MIN_INTEGER_CLUTTER = 2.0  # below this, what is measured is rounding
MIN_COLOUR = 3.0  # mean difference between channels; JPEG alone causes less


@dataclass(frozen=True)
class Rule:
    """How a model reads imagery. The units apply to files that do not tell theirs."""

    optical: bool = False
    float_units: str | None = None
    integer_units: str = 'amplitude'
    band: str | None = None
    clutter_grey: float = 16.0
    logarithmic: bool = False


@dataclass(frozen=True)
class Reading:
    """A rule worked out for one scene; every window of that scene is read the same way."""

    channels: tuple[int, ...]
    units: str
    gain: float = 1.0
    logarithmic: bool = False

    def linear(self, grey: np.ndarray) -> np.ndarray:
        """The network's input as amplitudes, on some scale."""
        return from_log_grey(grey) if self.logarithmic else grey


def amended(rule: Rule, units: str | None, band: str | None, floating: bool) -> Rule:
    """By the user's options. `units` is of the float files if there are any (`floating`)."""
    rule = replace(rule, band=band or rule.band)
    if not units or units == 'optical':
        return replace(rule, optical=rule.optical or bool(units))
    if floating:
        return replace(rule, optical=False, float_units=units)
    return replace(rule, optical=False, integer_units=units)


def network_input(pixels: np.ndarray, bands: Bands, reading: Reading) -> np.ndarray:
    """Three channels from 0 to 255: optical images as they are, and SAR as float32 grey.

    A logarithmic reading gives one channel of 8 bits.
    """
    if reading.logarithmic:
        return _one_channel(pixels, bands, reading)[..., None]
    if reading.units == 'optical':
        chosen = pixels[..., list(reading.channels)]
        return chosen if reading.gain == 1 else chosen.astype(np.float32) * reading.gain
    grey = amplitude(pixels, bands, reading) * np.float32(reading.gain)
    return np.dstack([np.minimum(grey, CEILING)] * 3)


def to_log_grey(amplitudes: np.ndarray) -> np.ndarray:
    return np.minimum(LOG_GAIN * np.log1p(amplitudes) + 0.5, CEILING).astype(np.uint8)


def from_log_grey(grey: np.ndarray) -> np.ndarray:
    return np.expm1(grey.astype(np.float32) / LOG_GAIN)


def _one_channel(pixels: np.ndarray, bands: Bands, reading: Reading) -> np.ndarray:
    if reading.units == 'optical':
        return np.rint(pixels[..., list(reading.channels)].mean(2) * reading.gain).astype(np.uint8)
    if pixels.dtype in (np.uint8, np.uint16) and len(reading.channels) == 1:
        return _table(pixels.dtype, bands, reading).take(pixels[..., reading.channels[0]])
    return to_log_grey(amplitude(pixels, bands, reading) * np.float32(reading.gain))


@lru_cache(maxsize=4)
def _table(kind: np.dtype, bands: Bands, reading: Reading) -> np.ndarray:
    """Looking a scene's values up is several times as fast as working them out."""
    values = np.arange(np.iinfo(kind).max + 1, dtype=kind)[:, None]
    values = np.broadcast_to(values, (len(values), reading.channels[0] + 1))
    return to_log_grey(amplitude(values, bands, reading) * np.float32(reading.gain))


def plan_reading(sample: np.ndarray, bands: Bands, rule: Rule, name: object) -> Reading:
    """Choose the bands, units and gain for the scene called `name` that `sample` comes from."""
    reading = replace(interpret(sample, bands, rule, name), logarithmic=rule.logarithmic)
    if rule.optical:
        return reading
    clutter = clutter_level(amplitude(sample, bands, reading))
    if is_integer(sample, bands) and reading.units == 'amplitude':
        clutter = max(clutter, MIN_INTEGER_CLUTTER)
    level = 1 if rule.logarithmic else rule.clutter_grey
    return replace(reading, gain=level / clutter if clutter else 1.0)


def interpret(sample: np.ndarray, bands: Bands, rule: Rule, name: object) -> Reading:
    """The reading before its gain. Raises if that takes an option which the rule lacks."""
    if rule.optical:
        if sample.dtype not in (np.uint8, np.uint16):
            raise MMOrbitError(f'{name} holds {sample.dtype}; optical images need 8 or 16 bits.')
        channels = (0, 1, 2) if sample.shape[2] >= 3 else (0, 0, 0)
        return Reading(channels, 'optical', CEILING / np.iinfo(sample.dtype).max)
    if _is_i_and_q(sample, bands):
        return Reading((0, 1), 'i/q')
    channels_used = _choose_channels(sample, bands, rule.band, name)
    return Reading(channels_used, _units(sample, bands, channels_used[0], rule, name))


def amplitude(pixels: np.ndarray, bands: Bands, reading: Reading) -> np.ndarray:
    """Linear amplitude as (height, width) float32, with 0 where there is no data."""
    layers = [_physical(pixels, bands, channel) for channel in reading.channels]
    with np.errstate(invalid='ignore', over='ignore'):
        values = np.hypot(*layers) if reading.units == 'i/q' else sum(layers) / len(layers)
        if reading.units == 'decibels':
            values = np.where(values == 0, 0, 10 ** (values / 20))  # exactly 0 dB is fill
        elif reading.units == 'intensity':
            values = np.sqrt(values)
        return np.where((values > 0) & (values < np.inf), values, 0)


def clutter_level(amplitudes: np.ndarray) -> float:
    """The mean amplitude of the quiet background, which bright targets and land do not move."""
    rows, columns = (np.arange(0, max(side - BLOCK, 0) + 1, BLOCK) for side in amplitudes.shape)

    def block_sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.add.reduceat(values, columns, 1, np.float32), rows, 0)

    sums, counts = block_sums(amplitudes), block_sums(amplitudes > 0)
    if not counts.any():
        return 0.0
    filled = counts >= min(BLOCK**2, counts.max()) / 2
    means = sums[filled] / counts[filled]
    return float(np.percentile(means, QUIETEST_BLOCKS))


def is_integer(sample: np.ndarray, bands: Bands) -> bool:
    return sample.dtype.kind in 'ui' and {*bands.scales} <= {1} and not any(bands.offsets)


def is_floating(sample: np.ndarray, bands: Bands) -> bool:
    return not is_integer(sample, bands) and sample.dtype.kind != 'c'


def is_colour(sample: np.ndarray, bands: Bands) -> bool:
    if not _is_rgb(sample, bands):
        return False
    few = sample[::8, ::8, :3].astype(np.float32) * (CEILING / np.iinfo(sample.dtype).max)
    return bool(
        abs(few[..., 0] - few[..., 1]).mean() + abs(few[..., 2] - few[..., 1]).mean() > MIN_COLOUR
    )


def _is_rgb(sample: np.ndarray, bands: Bands) -> bool:
    polarised = any(_words(name) & (CO_POLARISED | CROSS_POLARISED) for name in bands.names)
    return sample.shape[2] in (3, 4) and sample.dtype in (np.uint8, np.uint16) and not polarised


def _physical(pixels: np.ndarray, bands: Bands, channel: int) -> np.ndarray:
    layer, (scale, offset) = pixels[..., channel], bands.scaling(channel)
    values = (abs(layer) if layer.dtype.kind == 'c' else layer).astype(np.float32)
    if (scale, offset) != (1, 0):
        values = values * np.float32(scale) + np.float32(offset)
    if bands.nodata is not None:
        values[layer == bands.nodata] = np.nan
    return values


def _words(text: str) -> set[str]:
    return set(re.findall('[a-z]+0?', text.lower()))


def _negative_share(sample: np.ndarray, bands: Bands, channel: int) -> float:
    values = _physical(sample, bands, channel)
    values = values[np.isfinite(values) & (values != 0)]
    # Fill that the file does not declare, such as -9999, is one value over and over.
    values = values[values > values.min()] if values.size else values
    return float(np.mean(values < 0)) if values.size else 0.0


def _is_i_and_q(sample: np.ndarray, bands: Bands) -> bool:
    if sample.shape[2] != 2 or sample.dtype.kind in 'uc':
        return False
    if any(bands.names):
        first, second = map(_words, bands.names)
        return bool(first & {'i', 'real'} and second & {'q', 'imag', 'imaginary'})
    return all(abs(_negative_share(sample, bands, band) - 0.5) < 0.1 for band in (0, 1))


def _choose_channels(
    sample: np.ndarray, bands: Bands, wanted: str | None, name: object
) -> tuple[int, ...]:
    count = sample.shape[2]
    if count == 1:
        return (0,)
    if wanted and wanted.isdigit() and 1 <= int(wanted) <= count:
        in_reverse = _is_rgb(sample, bands) and not bands.names and int(wanted) <= 3
        return (3 - int(wanted) if in_reverse else int(wanted) - 1,)
    if not wanted and _is_rgb(sample, bands):
        return (0, 1, 2)
    if wanted and wanted.lower() in (names := [band.lower() for band in bands.names]):
        return (names.index(wanted.lower()),)
    for index, band in enumerate(bands.names):
        if _words(band) & ({wanted.lower()} if wanted else CO_POLARISED):
            return (index,)
    problem = f'none is {wanted}' if wanted else 'it does not say which is co-polarised'
    named = f' ({", ".join(bands.names)})' if any(bands.names) else ''
    raise MMOrbitError(f'{name} has {count} bands{named}, and {problem}. Pass --band 1 to {count}.')


def _units(sample: np.ndarray, bands: Bands, channel: int, rule: Rule, name: object) -> str:
    if sample.dtype.kind == 'c':
        return 'amplitude'
    told = _words(
        ' '.join([*bands.units[channel : channel + 1], *bands.names[channel : channel + 1]])
    )
    signed = sample.dtype.kind != 'u' or bands.scaling(channel)[1] < 0
    negative = _negative_share(sample, bands, channel) if signed else 0
    if negative > 0.75:
        return 'decibels'
    stated = next((units for units, words in UNIT_WORDS.items() if told & words), None)
    units = stated or (rule.integer_units if is_integer(sample, bands) else rule.float_units)
    if units is None:
        raise MMOrbitError(
            f'{name} does not say what its values are. '
            'Pass --units amplitude, --units intensity or --units decibels.'
        )
    if units != 'decibels' and negative > 0.25:
        raise MMOrbitError(
            f'{name} is {negative:.0%} negative, so it cannot be {units}. '
            'If it is in decibels, pass --units decibels.'
        )
    return units
