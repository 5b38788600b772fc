"""Most of a scene is empty water, which a cheap test can tell, so the network need not see it."""

import numpy as np
from PIL import Image

from mmorbit.inference.scanning import Network
from mmorbit.io.radiometry import to_log_grey
from mmorbit.ops.cropping import merged, widened
from mmorbit.ops.tiling import centred_in
from mmorbit.structures import Instances, Window

CELL = 32  # the network's coarsest stride, so a crop has the window's own cells
*PATCH_GREYS, POINT_GREY = to_log_grey(np.array([1.8, 2.5, 6]))  # amplitudes over the clutter
WATER = (10, 40)  # percentiles of the cells' brightest patches
RARE_SPREADS = 7  # of those two, which a few cells of water in 1,000 pass
MARGIN = 3  # cells around what is bright; with less, a crop's edge lowers the scores
NEAR_MISS, WIDER_MARGIN = 0.85, 5  # so near the threshold, a crop gets that many cells more
MAX_SHARE = 0.7  # of a window; crops that cost more save too little
CALL_CELLS = 6  # what a call of the network costs, beside its pixels


def skipping_water(network: Network, threshold: float, grey: np.ndarray) -> Instances:
    """Runs it on the crops of a window of logarithmic grey that hold anything bright.

    The network also has to give what scores from `NEAR_MISS` times the threshold.
    """

    def within(crop: Window) -> Instances:
        x1, y1, x2, y2 = crop
        return network(grey[y1:y2, x1:x2]).moved(x1, y1)

    cells, frame = _bright_cells(grey[..., 0]), (0, 0, grey.shape[1], len(grey))
    crops, parts = [frame], [Instances()]
    if cells.mean() <= MAX_SHARE / 3:
        around = _crops_around(cells)
        if ((around[:, 2:] - around[:, :2]).prod(1) + CALL_CELLS).sum() <= MAX_SHARE * cells.size:
            crops = [widened(CELL * one, 0, frame) for one in around]
    for crop in crops:
        found, wider = within(crop), widened(crop, CELL * WIDER_MARGIN, frame)
        if wider != crop and (found.scores < threshold).any():
            found = within(wider)
            found = found[centred_in(found.boxes, crop)]
        parts.append(found)
    return Instances.joined(parts)


def _bright_cells(grey: np.ndarray) -> np.ndarray:
    """Those with a patch of 4 x 4 pixels, or one pixel, that the window's speckle seldom makes."""
    grey = np.pad(grey, [(0, -side % CELL) for side in grey.shape])
    halves = np.pad(np.asarray(Image.fromarray(grey).reduce(2), np.uint16), (0, 1))
    sums = halves[1:] + halves[:-1]
    patches = _peaks(sums[:, 1:] + sums[:, :-1], CELL // 2) / 4
    low, middle = np.percentile(patches[patches > 0], WATER) if patches.any() else (0, 0)
    rare = np.clip(low + RARE_SPREADS * (middle - low), *PATCH_GREYS)
    return (patches > rare) | (_peaks(grey, CELL) > POINT_GREY)


def _peaks(values: np.ndarray, side: int) -> np.ndarray:
    rows = values.reshape(-1, side, values.shape[1]).max(axis=1)
    return np.asarray(rows.reshape(len(rows), -1, side).max(axis=2))


def _crops_around(cells: np.ndarray) -> np.ndarray:
    """x1, y1, x2, y2 in cells: boxes that do not meet, with `MARGIN` to spare on every side."""
    rows, columns = np.nonzero(cells)
    near, far = MARGIN - 0.1, MARGIN + 0.9  # so that boxes which only touch stay apart
    boxes = merged(np.c_[columns - near, rows - near, columns + far, rows + far])
    return boxes.round().astype(int).clip(0, cells.shape[::-1] * 2)
