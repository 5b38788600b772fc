"""From stored values to what the network sees: SAR as amplitude over its clutter."""

import math
import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io import encoding
from mmorbit.io.bands import Bands
from mmorbit.io.clutter import ClutterMap
from mmorbit.io.naming import CO_POLARISED, CROSS_POLARISED, polarisations_in
from mmorbit.io.product import Product
from mmorbit.structures import Window

UNITS = ('amplitude', 'intensity', 'decibels')
UNIT_WORDS = {
    'decibels': {'db', 'decibel', 'decibels'},
    'amplitude': {'amplitude', 'magnitude'},
    'intensity': {'intensity', 'power', 'sigma0', 'gamma0', 'beta0'},
}
CEILING = 255.0
LOG_GAIN = CEILING / math.log1p(128)  # white is 42 dB over the clutter
SPARE_BITS = 15  # of a float32
MAX_AMPLITUDE = 1e15  # above this is fill, such as the largest float
MIN_INTEGER_CLUTTER = 2.0  # below this, what is measured is rounding
DOUBTFUL_SKEW, DOUBTFUL_GREY = 0.03, 64  # such clutter may be filtered decibels
MIN_COLOUR = 3.0  # mean difference between channels; JPEG alone causes less


@dataclass(frozen=True)
class Rule:
    """How a model reads imagery. The units apply to files that do not tell theirs.

    With no `integer_units`, integers are amplitude unless their speckle is that of decibels. With
    `dual_pol` and no `band`, a cross-polarised band is added in, each being over its own clutter.
    """

    optical: bool = False
    float_units: str | None = None
    integer_units: str | None = None
    band: str | None = None
    clutter_grey: float = 16.0
    logarithmic: bool = False
    dual_pol: bool = False

    @property
    def takes_two_bands(self) -> bool:
        return self.dual_pol and self.logarithmic and not (self.band or self.optical)


@dataclass(frozen=True)
class Reading:
    """How one scene's stored values become amplitudes, or for an optical one, grey levels."""

    channels: tuple[int, ...]
    units: str
    step: float = 1.0  # decibels or grey levels in one unit
    origin: float = 0.0  # the value taken for 0 dB
    fills: tuple[float, ...] = ()  # stored values
    floor: float = 0.0  # an amplitude, up to which all is fill
    lift: float = 0.0  # is added to every amplitude
    note: str = ''  # what was assumed, to follow the scene's name


class Normaliser:
    """Gives any window of one scene as the network is to see it, in training and in prediction.

    That is three channels from 0 to 255: an optical image as it is, and SAR as float32 grey. A
    logarithmic rule gives one channel of 8 bits. It keeps no file open.
    """

    def __init__(self, product: Product, rule: Rule, name: object, sample: np.ndarray) -> None:
        self.rule, self.bands = rule, product.bands
        self.reading = interpret(sample, self.bands, rule, name)
        counts = is_integer(sample, self.bands) and self.reading.units == 'amplitude'
        least, eight_bit = MIN_INTEGER_CLUTTER if counts else 0, counts and sample.itemsize == 1
        self.clutter = ClutterMap(product.width, product.height, least, eight_bit)
        self.cross: Normaliser | None = None
        if number := _cross_band(sample, self.bands, rule, self.reading):
            self.cross = Normaliser(product, replace(rule, band=str(number)), name, sample)

    def __call__(
        self, pixels: np.ndarray, window: Window, read: Callable[[Window], np.ndarray]
    ) -> np.ndarray:
        """`pixels` are the window's stored values, and `read` gives those around it."""
        if self.rule.optical:
            return np.ascontiguousarray(self._optical(pixels))
        channels, kind = (1, np.uint8) if self.rule.logarithmic else (3, np.float32)
        grey = np.empty((*pixels.shape[:2], channels), kind)
        crossed = self.cross and self.cross._over_clutter(pixels, window, read)
        for rows, values in self._over_clutter(pixels, window, read):
            if crossed:  # the mean of the two powers, which is best against speckle
                values = np.sqrt((values**2 + next(crossed)[1] ** 2) / 2)
            if self.rule.logarithmic:
                grey[rows, :, 0] = to_log_grey(values)
            else:
                grey[rows] = np.minimum(values * self.rule.clutter_grey, CEILING)[..., None]
        return grey

    def linear(self, pixels: np.ndarray) -> np.ndarray:
        """Stored values as amplitudes, a channel to a band, or as an optical image's channels."""
        if self.rule.optical:
            return self._optical(pixels)
        readings = (one.reading for one in (self, self.cross) if one)
        return np.dstack([amplitude(pixels, self.bands, reading) for reading in readings])

    def of_linear(self, width: int, height: int, first: int = 0) -> Normaliser:
        """For what `linear` gives, resampled to this size."""
        other, channels = copy(self), (0, 1, 2) if self.rule.optical else (first,)
        other.reading = Reading(channels[: 1 if self.rule.logarithmic else 3], 'amplitude')
        other.bands, other.cross = Bands(), self.cross and self.cross.of_linear(width, height, 1)
        other.clutter = ClutterMap(width, height, self.clutter.least, self.clutter.eight_bit)
        return other

    def _over_clutter(
        self, pixels: np.ndarray, window: Window, read: Callable[[Window], np.ndarray]
    ) -> Iterator[tuple[slice, np.ndarray]]:
        to_amplitude = partial(amplitude, bands=self.bands, reading=self.reading)
        for rows, levels in self.clutter.levels(window, lambda part: to_amplitude(read(part))):
            yield rows, np.divide(to_amplitude(pixels[rows]), levels, out=levels)

    def _optical(self, pixels: np.ndarray) -> np.ndarray:
        grey = pixels[..., list(self.reading.channels)]
        if grey.dtype != np.uint8:
            grey = np.minimum(grey.astype(np.float32) * self.reading.step, CEILING)
        if self.rule.logarithmic:
            return np.rint(grey.mean(axis=2, keepdims=True)).astype(np.uint8)
        return grey


def amended(rule: Rule, units: str | None, band: str | None, floating: bool) -> Rule:
    """By the user's options. `units` is of the float files if there are any (`floating`)."""
    rule = replace(rule, band=band or rule.band)
    if not units or units == 'optical':
        return replace(rule, optical=rule.optical or bool(units))
    if floating:
        return replace(rule, optical=False, float_units=units)
    return replace(rule, optical=False, integer_units=units)


def to_log_grey(amplitudes: np.ndarray) -> np.ndarray:
    """Looking a float's leading bits up takes half as long, and is within 0.1 of a grey level."""
    return _log_greys().take(np.asarray(amplitudes, np.float32).view(np.uint32) >> SPARE_BITS)


@cache
def _log_greys() -> np.ndarray:
    middles = np.arange(2 ** (SPARE_BITS - 1), 2**32, 2**SPARE_BITS).astype(np.uint32)
    with np.errstate(invalid='ignore'):
        amplitudes = np.nan_to_num(middles.view(np.float32)).clip(0)
    return np.minimum(LOG_GAIN * np.log1p(amplitudes) + 0.5, CEILING).astype(np.uint8)


def from_log_grey(grey: np.ndarray) -> np.ndarray:
    return np.expm1(grey.astype(np.float32) / LOG_GAIN)


def interpret(sample: np.ndarray, bands: Bands, rule: Rule, name: object) -> Reading:
    """For the scene that `sample` comes from. Raises if the rule lacks an option for it."""
    if rule.optical:
        if sample.dtype not in (np.uint8, np.uint16):
            raise MMOrbitError(f'{name} holds {sample.dtype}; optical images need 8 or 16 bits.')
        channels: tuple[int, ...] = (0, 1, 2) if sample.shape[2] >= 3 else (0, 0, 0)
        white = encoding.white_of(sample[..., :3], bands.nodata)
        return Reading(channels, 'optical', CEILING / white)
    if _is_i_and_q(sample, bands):
        reading = Reading((0, 1), 'i/q')
    else:
        channels = (0,)
        if not (rule.takes_two_bands and _is_unnamed_pair(sample, bands)):
            channels = _choose_channels(sample, bands, rule.band, name)
        reading = _with_units(sample, bands, channels, rule, name)
    amplitudes = amplitude(sample, bands, reading)
    if sample.itemsize > 1:  # in 8 bits, white is also what targets are
        fills = encoding.border_values(sample[..., reading.channels[0]], amplitudes)
        if fills := fills - {*reading.fills}:
            reading = replace(reading, fills=(*reading.fills, *fills))
            amplitudes = amplitude(sample, bands, reading)
    floor = encoding.floor_of(amplitudes)
    if sample.itemsize > 1 or reading.units == 'decibels':
        return replace(reading, floor=floor)
    amplitudes[amplitudes <= floor] = 0
    return replace(reading, floor=floor, lift=encoding.lift_of(amplitudes))


def amplitude(pixels: np.ndarray, bands: Bands, reading: Reading) -> np.ndarray:
    """Linear amplitude as (height, width) float32, with 0 where there is no data."""
    values, *others = (_physical(pixels, bands, channel) for channel in reading.channels)
    with np.errstate(invalid='ignore', over='ignore'):
        if reading.units == 'i/q':
            values = np.hypot(values, *others)
        elif others:
            values = sum(others, values) / len(reading.channels)
        if reading.units == 'decibels':
            values = np.exp((values - reading.origin) * (reading.step * math.log(10) / 20))
        elif reading.units == 'intensity':
            values = np.sqrt(values)
    for fill in reading.fills:
        marked = pixels[..., reading.channels[0]] == fill
        by_chance = (fill and pixels.dtype.kind in 'ui') or pixels.dtype.kind == 'i'
        values[encoding.in_runs(marked) if by_chance else marked] = 0
    counts = pixels.dtype.kind == 'u' and reading.units == 'amplitude' and is_integer(pixels, bands)
    if not counts or reading.floor or bands.nodata is not None:
        values[~((values > reading.floor) & (values < MAX_AMPLITUDE))] = 0
    return values + np.float32(reading.lift) if reading.lift else values


def is_integer(sample: np.ndarray, bands: Bands) -> bool:
    return sample.dtype.kind in 'ui' and {*bands.scales} <= {1} and not any(bands.offsets)


def is_floating(sample: np.ndarray, bands: Bands) -> bool:
    return not is_integer(sample, bands) and sample.dtype.kind != 'c'


def is_colour(sample: np.ndarray, bands: Bands) -> bool:
    if not _is_rgb(sample, bands):
        return False
    few = sample[::8, ::8, :3]
    few = few * np.float32(CEILING / encoding.white_of(few, bands.nodata))
    return bool(
        abs(few[..., 0] - few[..., 1]).mean() + abs(few[..., 2] - few[..., 1]).mean() > MIN_COLOUR
    )


def _is_rgb(sample: np.ndarray, bands: Bands) -> bool:
    polarised = any(map(polarisations_in, bands.names))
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
    values = encoding.varied(_physical(sample, bands, channel))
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


def _is_unnamed_pair(sample: np.ndarray, bands: Bands) -> bool:
    return sample.shape[2] == 2 and not any(bands.names)


def _cross_band(sample: np.ndarray, bands: Bands, rule: Rule, first: Reading) -> int | None:
    """The number of the band that joins the `first`. Of an unnamed pair, either may be that."""
    if not rule.takes_two_bands or first.units == 'i/q' or sample.shape[2] == 1:
        return None
    crossed = (n for n, one in enumerate(bands.names, 1) if _words(one) & CROSS_POLARISED)
    return 2 if _is_unnamed_pair(sample, bands) else next(crossed, None)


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


def _with_units(
    sample: np.ndarray, bands: Bands, channels: tuple[int, ...], rule: Rule, name: object
) -> Reading:
    channel, integer = channels[0], is_integer(sample, bands)
    units, note = _told_units(sample, bands, channel, rule, name), ''
    if units is None:
        speckle = encoding.speckle_of(sample[..., channel])
        units = 'decibels' if encoding.in_decibels(sample[..., channel], speckle) else 'amplitude'
        if units == 'decibels':
            note = (
                'has the speckle of decibels, and is read so. If it is not, pass --units amplitude.'
            )
        elif sample.itemsize == 1 and speckle.skew < DOUBTFUL_SKEW and speckle.mean > DOUBTFUL_GREY:
            note = 'is read as amplitude, but may be in decibels. If so, pass --units decibels.'
    if units != 'decibels':
        return Reading(channels, units, note=note)
    if bands.scaling(channel) != (1, 0):
        return Reading(channels, units, fills=() if bands.scaling(channel)[1] else (0,))
    layer = _physical(sample, bands, channel)
    step, values = encoding.decibel_step(layer, integer), encoding.varied(layer)
    if step != 1 and not note:
        note = f'states no scale for its decibels, and is read at {step:.3g} dB a unit.'
    origin = float(np.median(values)) if step != 1 else 0
    return Reading(channels, units, step, origin, fills=(0,), note=note)


def _told_units(
    sample: np.ndarray, bands: Bands, channel: int, rule: Rule, name: object
) -> str | None:
    """By the file or the rule. Only integers may have none."""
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
    if units is None and not is_integer(sample, bands):
        raise MMOrbitError(
            f'{name} does not say what its values are. '
            'Pass --units amplitude, --units intensity or --units decibels.'
        )
    if units != 'decibels' and negative > 0.25:
        raise MMOrbitError(
            f'{name} is {negative:.0%} negative, so it cannot be {units or "amplitude"}. '
            'If it is in decibels, pass --units decibels.'
        )
    return units
