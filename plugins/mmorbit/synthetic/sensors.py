"""How another radar, or another processor, might have shown the same ground."""

from functools import cache

import cv2
import numpy as np

from mmorbit.ops.motion import zoom as factor_within

LOOKS = (1, 2, 4, 8)
SPECKLE_SIDE = 512
CONTRASTS, GAINS = (0.75, 1.4), (0.7, 1.5)
NOISE_FLOORS = (0.5, 2)  # over the clutter
BLURS = (0.5, 1.2)  # pixels
SATURATIONS, MIN_CEILING = (0.3, 0.9), 2  # of the brightest pixel, and over the clutter


def as_another_sensor(amplitudes: np.ndarray) -> np.ndarray:
    """Amplitudes are over their clutter level, before and after. No data stays 0."""
    probabilities = np.random.random(5) < (0.4, 0.1, 0.15, 0.25, 0.15)
    stretched, noisy, speckled, saturated, blurred = probabilities
    if blurred:  # more looks, or finer pixels than the radar resolves
        amplitudes = cv2.GaussianBlur(amplitudes, (0, 0), factor_within(BLURS)) * (amplitudes > 0)
    if saturated:
        ceiling = factor_within(SATURATIONS) * float(amplitudes.max())
        amplitudes = np.minimum(amplitudes, max(ceiling, MIN_CEILING))
    if stretched:
        amplitudes = amplitudes ** factor_within(CONTRASTS)
    if noisy:
        floor = factor_within(NOISE_FLOORS)
        noise = floor * speckle(amplitudes.shape) * (amplitudes > 0)
        amplitudes = np.sqrt((amplitudes**2 + noise**2) / (1 + floor**2))
    if speckled:
        amplitudes = amplitudes * speckle(amplitudes.shape)
    return amplitudes * factor_within(GAINS)


def speckle(shape: tuple[int, ...]) -> np.ndarray:
    """Amplitude factors for a random number of looks, cut from a stock: drawing them is slow."""
    stock = _speckle_stock(LOOKS[np.random.randint(len(LOOKS))], max(SPECKLE_SIDE, *shape))
    top, left = np.random.randint(len(stock) - np.array(shape) + 1)
    return stock[top : top + shape[0], left : left + shape[1]]


@cache
def _speckle_stock(looks: int, side: int) -> np.ndarray:
    intensities = np.random.default_rng(looks).standard_gamma(looks, (side, side), np.float32)
    return np.sqrt(intensities / looks)
