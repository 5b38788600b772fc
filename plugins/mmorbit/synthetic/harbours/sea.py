"""Water: wind fields and streaks, swell, slicks, and the spikes of K-distributed clutter."""

import cv2
import numpy as np

from mmorbit.ops import motion
from mmorbit.ops.motion import zoom as factor_within
from mmorbit.synthetic.terrain import fractal

SHAPES = (4, 40)  # of the texture's gamma distribution; the lower, the spikier
BUOYS, BUOY_POWERS = (0.5, 20), (10, 600)


def sea(side: int) -> np.ndarray:
    streaked, swollen, slicked, spiky = np.random.random(4) < (0.3, 0.3, 0.15, 0.35)
    logs = np.random.uniform(0, 0.3) * _field(side, 64, 1)
    if streaked:
        logs += np.random.uniform(0.05, 0.3) * _field(side, factor_within((8, 30)), 6)
    if swollen:
        steps = np.arange(side, dtype=np.float32) * 2 * np.pi / factor_within((7, 40))
        cos, sin = motion.random_turn(1, 1)[0, :2].tolist()
        crests = cos * steps + sin * steps[:, None] + 2 * _field(side, 30, 1)
        logs += np.random.uniform(0.1, 0.5) * np.sin(crests)
    if slicked:
        logs += np.random.uniform(0.2, 1) * np.tanh(3 * _field(side, 90, 3))
    power = np.exp(logs)
    if spiky:
        shape, cells = factor_within(SHAPES), int(side / factor_within((2, 6)))
        texture = np.random.gamma(shape, 1 / shape, (cells, cells)).astype(np.float32)
        power *= cv2.resize(texture, (side, side))
    return np.asarray(power)


def add_buoys(power: np.ndarray) -> None:
    """And piles and dinghies: all too small to be labelled."""
    for x, y in np.random.randint(len(power), size=(np.random.poisson(factor_within(BUOYS)), 2)):
        spot = power[y : y + np.random.randint(1, 6), x : x + np.random.randint(1, 6)]
        spot += factor_within(BUOY_POWERS) * np.random.lognormal(-1, 1.4, spot.shape)


def _field(side: int, wavelength: float, stretch: float) -> np.ndarray:
    """Smooth noise, `stretch` times as long in some direction."""
    coarse = fractal(side // 4, max(wavelength / 4, 3), 0.5)
    matrix = motion.random_turn(1, 1) * [stretch, 1, 1]
    return cv2.resize(
        cv2.warpAffine(coarse, matrix, coarse.shape, borderMode=cv2.BORDER_REFLECT), (side, side)
    )
