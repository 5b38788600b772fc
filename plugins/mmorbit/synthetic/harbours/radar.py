"""From reflectivity to an image: speckle, point spread, sidelobes, looks and storage."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np
from scipy import fft

from mmorbit.io.clutter import ClutterMap
from mmorbit.ops.motion import zoom as factor_within

COARSE_PROB, COARSE = 0.35, 7  # metres a pixel
FINE_PROB = 0.25  # of the rest: a ship is hundreds of pixels long, and its parts are no ships
TAPERS = (0.56, 0.95)  # of a raised cosine; Sentinel-1's is 0.75, and 1 has the highest sidelobes
HALO_PROB, HALOS, HALO_SIDES = 0.6, (0.01, 0.15), (3, 21)
CEILINGS = (5, 40)  # the white of 8 bits, over the clutter
CLIPPED_PROBS = {True: 0.25, False: 0.75}
JPEG_PROB, JPEG_QUALITIES = 0.5, (60, 96)
STRETCHED_PROB, CONTRASTS, GAINS = 0.4, (0.7, 1.25), (0.85, 1.25)


@dataclass(frozen=True)
class Radar:
    """`spacing` is in metres and `resolution` in pixels. `azimuth` is 0 along x, and 1 along y."""

    spacing: float
    resolution: float
    looks: int
    azimuth: int
    layover: np.ndarray  # where a height of one pixel is shown

    @classmethod
    def at_random(cls) -> Self:
        usual, azimuth = np.random.random() < 0.75, np.random.randint(2)
        if np.random.random() < COARSE_PROB:  # wide swaths, as Sentinel-1's
            spacing, looks = factor_within((8, 20 - 8 * usual)), np.random.choice([3, 4, 5, 8])
            resolution = factor_within((1.8, 2.5) if usual else (1, 1.8))
        else:
            spacing = factor_within((0.7, 1.5) if np.random.random() < FINE_PROB else (1.5, 6.5))
            looks = np.random.choice([1, 1, 1, 1, 2, 3])
            resolution = factor_within((1, 1.6) if usual else (1.5, 3))
        layover = np.roll([0, np.random.uniform(-1.5, 1.5)], azimuth)
        return cls(spacing, resolution, looks, azimuth, layover)

    @property
    def coarse(self) -> bool:
        return self.spacing > COARSE

    def image(self, power: np.ndarray) -> np.ndarray:
        """Amplitudes over their clutter, as they might be read from a file."""
        if np.random.random() < HALO_PROB:  # no focus is perfect
            reach = [round(factor_within(HALO_SIDES)) | 1 for _ in 'xy']
            power = power + factor_within(HALOS) * cv2.blur(cv2.blur(power, reach), reach).clip(0)
        amplitudes = np.sqrt(self.intensities(power))
        if np.random.random() < STRETCHED_PROB:
            amplitudes **= factor_within(CONTRASTS)
        if clipped := np.random.random() < CLIPPED_PROBS[self.coarse]:
            grey = cv2.convertScaleAbs(amplitudes, alpha=255 / factor_within(CEILINGS))
            if np.random.random() < JPEG_PROB:
                quality = (cv2.IMWRITE_JPEG_QUALITY, np.random.randint(*JPEG_QUALITIES))
                grey = np.asarray(cv2.imdecode(cv2.imencode('.jpg', grey, quality)[1], 0))
            amplitudes = grey.astype(np.float32)
        clutter = ClutterMap(side := len(power), side, eight_bit=clipped)
        strips = clutter.levels((0, 0, side, side), lambda _: amplitudes)
        return factor_within(GAINS) * amplitudes / np.vstack([levels for _, levels in strips])

    def intensities(self, power: np.ndarray) -> np.ndarray:
        """Each look gives every pixel a random phase, and passes a band of frequencies."""
        side, taper = len(power), np.random.uniform(*TAPERS)
        band = np.outer(*(self._band(side, taper) for _ in 'xy'))
        field, total = np.sqrt(power, dtype=np.float32), np.zeros(power.shape, np.float32)
        for top, left in np.random.randint(side, size=(self.looks, 2)):
            echo = field * _phases(side)[top : top + side, left : left + side]
            total += abs(fft.ifft2(band * fft.fft2(echo, overwrite_x=True), overwrite_x=True)) ** 2
        return total / self.looks

    def _band(self, side: int, taper: float) -> np.ndarray:
        broadening = 0.89 + 3.2 * (1 - taper) ** 2.6  # of the half-power width, by the taper
        width = min(broadening / self.resolution * factor_within((0.9, 1.1)), 1)
        shares = fft.fftfreq(side) / width
        weights = (taper + (1 - taper) * np.cos(2 * np.pi * shares)) * (abs(shares) <= 0.5)
        return np.asarray(weights / np.sqrt(np.mean(weights**2)), np.float32)


@cache
def _phases(side: int) -> np.ndarray:
    """A stock to cut from: drawing them is slow."""
    real, imaginary = np.random.default_rng(0).standard_normal((2, 2 * side, 2 * side), np.float32)
    return np.asarray((real + 1j * imaginary) / np.sqrt(np.float32(2)))
