"""MSTAR chips and their masks as arrays, and where the vehicle is in them."""

from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import open_product, read_ids

CLUTTER_GREY = 24  # about where the published JPEG chips have their median
VEHICLE_IN_MASK = 1  # SARBake: 0 ground, 1 vehicle, 2 shadow


def read_chip(path: Path) -> np.ndarray:
    """Return linear amplitude as 8-bit grey; deeper data gets its gain from the clutter."""
    with open_product(path) as product:
        pixels = product.read()
    amplitude = pixels.mean(axis=2)
    if pixels.dtype == np.uint8:
        return np.rint(amplitude).astype(np.uint8)
    clutter = np.median(amplitude)
    if not clutter > 0:
        raise MMOrbitError(f'{path} is mostly blank. Replace or remove the file.')
    return np.clip(np.rint(amplitude * (CLUTTER_GREY / clutter)), 0, 255).astype(np.uint8)


def read_vehicle_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """Return the vehicle's pixels from a SARBake mask or a black-and-white one."""
    mask, _ = read_ids(path)
    if mask.shape != shape:
        raise MMOrbitError(f'{path} is {mask.shape} but its chip is {shape}. Replace the mask.')
    vehicle = mask == (255 if np.isin(mask, (0, 255)).all() else VEHICLE_IN_MASK)
    if not vehicle.any() or mask[~vehicle].max(initial=0) > 2:
        raise MMOrbitError(
            f'{path} marks no vehicle. Use 0 ground, 1 vehicle, 2 shadow, or white on black.'
        )
    return vehicle


def find_vehicle(chip: np.ndarray) -> np.ndarray:
    """Return the pixels of the bright region at the chip's centre, for chips with no mask."""
    from scipy import ndimage

    smooth = ndimage.gaussian_filter(chip.astype(np.float32), 1.2)
    rows, columns = np.ogrid[: chip.shape[0], : chip.shape[1]]
    central = np.hypot(rows - chip.shape[0] / 2, columns - chip.shape[1] / 2) < 20
    clutter, peak = np.median(smooth), smooth[central].max()
    bright = smooth >= clutter + 0.3 * (peak - clutter)
    # A vehicle is a cluster of separate scatterers: join them before picking one region.
    regions, _ = ndimage.label(ndimage.binary_dilation(bright, iterations=2))
    largest = np.bincount(regions[central & bright]).argmax()
    return bright & (regions == largest)


def bounding_box(pixels: np.ndarray) -> np.ndarray:
    """(x1, y1, x2, y2) around the true pixels, along their outer edges."""
    rows, columns = np.nonzero(pixels)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
