"""The places in an image that stand out and are no target: false alarms come from them."""

import cv2
import numpy as np

CELL = 4
SCALES = ((1, 9), (3, 21))  # in cells: the sides of a spot and of its surroundings
MAX_COUNT = 32


def find_hard_negatives(grey: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Rows of x, y and the grey levels by which a place exceeds its surroundings; one or more."""
    size = [-(-side // CELL) for side in grey.shape[::-1]]
    cells = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    contrasts = [cv2.blur(cells, (near,) * 2) - cv2.blur(cells, (far,) * 2) for near, far in SCALES]
    contrast = np.maximum(np.max(contrasts, axis=0), 0)
    for x1, y1, x2, y2 in (boxes / CELL + (-1, -1, 2, 2)).clip(min=0).astype(int):
        contrast[y1:y2, x1:x2] = 0
    rows, columns = np.nonzero(contrast == cv2.dilate(contrast, np.ones((7, 7), np.uint8)))
    peaks = np.column_stack([CELL * (columns + 0.5), CELL * (rows + 0.5), contrast[rows, columns]])
    return peaks[np.argsort(-peaks[:, 2], kind='stable')[:MAX_COUNT]]
