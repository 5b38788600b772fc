"""The saliency map: differences between the levels of a Gaussian pyramid."""

import cv2
import numpy as np

LEVEL_PAIRS = ((0, 1), (0, 3), (0, 5), (4, 1), (2, 3), (3, 5))


def saliency_map(intensity: np.ndarray) -> np.ndarray:
    """Return float32 values from 0 to 255 for a (height, width) image; zeros for a flat one."""
    # The map ignores an offset, and without one a flat image leaves no rounding noise to stretch.
    level: np.ndarray = intensity.astype(np.float32) - np.float32(intensity.min())
    levels = [level]
    for _ in range(max(map(max, LEVEL_PAIRS))):
        level = cv2.pyrDown(level)
        levels.append(cv2.resize(level, intensity.shape[::-1], interpolation=cv2.INTER_LINEAR))
    total = np.sum([np.abs(levels[a] - levels[b]) for a, b in LEVEL_PAIRS], axis=0)
    spread = np.ptp(total)
    return (total - total.min()) / spread * 255 if spread else np.zeros_like(total)
