"""Land with no target on it, as a radar sees it: hills, woods, fields and villages."""

import cv2
import numpy as np

from mmorbit.ops.motion import zoom as factor_within
from mmorbit.synthetic.sensors import speckle


def terrain(height: int, width: int) -> np.ndarray:
    """Amplitudes with a median of about 1 to 3, drawn from numpy's global generator."""
    ground = countryside(max(height, width))
    ground = ground * speckle(ground.shape)
    ground = cv2.GaussianBlur(ground, (0, 0), factor_within((0.2, 0.9)))
    ground = np.rot90(ground, np.random.randint(4))[:height, :width]
    return ground * (factor_within((1, 3)) / np.median(ground[::4, ::4]))


def countryside(side: int) -> np.ndarray:
    """Amplitudes before speckle, of the order of 1."""
    hilly, wooded, farmed, settled = np.random.random(4) < (0.6, 0.6, 0.3, 0.4)
    ground = np.exp(np.random.uniform(0.1, 0.5) * fractal(side, 96, 0.6))
    if hilly:
        ground *= _slopes(side)
    if wooded:
        cover = fractal(side, 96, 0.5) > np.random.uniform(-1.5, 1)
        ground *= np.where(cover, _slopes(side, factor_within((6, 24))), 1)
    if farmed:
        ground *= _fields(side)
    if settled:
        ground += _buildings(side)
    return np.asarray(ground)


def fractal(side: int, wavelength: float, roughness: float) -> np.ndarray:
    """Noise with a spread of about 1, whose octaves fade by `roughness`."""
    total: np.ndarray = np.zeros((2, 2), np.float32)
    weight = 1.0
    while wavelength > 2.5:
        count = int(side / wavelength) + 3
        total = np.asarray(
            cv2.resize(total, (count, count), interpolation=cv2.INTER_CUBIC), np.float32
        )
        total += weight * np.random.standard_normal((count, count))
        wavelength, weight = wavelength / 2, weight * roughness
    return cv2.resize(total, (side, side), interpolation=cv2.INTER_CUBIC) / total.std()


def _slopes(side: int, wavelength: float | None = None) -> np.ndarray:
    """Heights shift towards the radar, so slopes that face it pile up and the rest go dark."""
    wavelength = wavelength or factor_within((32, 200))
    heights = fractal(side, wavelength, np.random.uniform(0.3, 0.5))
    if np.random.random() < 0.5:
        heights = -abs(heights)  # ridges
    shifts = heights * min(wavelength, side) * np.random.uniform(0.1, 0.6)
    places = ((np.arange(side) + shifts) % side).astype(int) % side + side * np.arange(side)[
        :, None
    ]
    piled = np.bincount(places.ravel(), minlength=side**2).reshape(side, side).astype(np.float32)
    return (cv2.GaussianBlur(piled, (0, 0), 0.8) + 0.05) ** np.random.uniform(0.5, 1.1)


def _fields(side: int) -> np.ndarray:
    plots = np.exp(0.5 * np.random.standard_normal((32, 32))).astype(np.float32)
    turn: np.ndarray = cv2.getRotationMatrix2D((0, 0), np.random.uniform(0, 90), 1)
    turn[:, :2] *= factor_within((8, 40)), factor_within((16, 80))
    return cv2.warpAffine(
        plots, turn, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP
    )


def _buildings(side: int) -> np.ndarray:
    """Bright points, in clusters."""
    density = factor_within((0.001, 0.03)) * np.exp(1.5 * fractal(side, 64, 0.4) - 1)
    built = np.random.random((side, side)) < density
    echoes = np.zeros((side, side), np.float32)
    echoes[built] = np.random.lognormal(3, 0.7, built.sum())
    return cv2.GaussianBlur(echoes, (0, 0), np.random.uniform(0.6, 1.3))
