"""OpenSARShip's real ships in a simulated sea, with the speckle of Sentinel-1's GRD."""

from pathlib import Path

import numpy as np
import rasterio
from paving import PLACE
from scipy.ndimage import gaussian_filter

from mmorbit.io.readers import open_product

LOOKS, SPREAD = 4, 0.9  # with these, the speckle is about that of the chips
STRIP, GREY, SHIPS = 500, 25, 400
WIND, WAVELENGTH = 0.25, 3000  # the swing of the water's amplitude, and pixels


def speckle(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Amplitudes with a median of 1."""
    parts = rng.standard_normal((2 * LOOKS, *shape), np.float32)
    parts = gaussian_filter(parts, SPREAD, mode='wrap', axes=(-2, -1))
    amplitudes = np.sqrt((parts**2).sum(axis=0))
    return amplitudes / np.median(amplitudes)


def bands_of(file: Path) -> np.ndarray:
    with open_product(file) as product:
        return product.read().transpose(2, 0, 1).astype(np.float32)


def rim_levels(chip: np.ndarray) -> np.ndarray:
    rim = np.pad(np.zeros(np.subtract(chip.shape[1:], 6), bool), 3, constant_values=True)
    return np.median(chip[:, rim], axis=1)[:, None, None]


def write(path: Path, opensarship: Path, width: int, height: int) -> None:
    """An 8-bit GeoTIFF of VV, with about `SHIPS` ships."""
    rng, files = np.random.default_rng(0), sorted(opensarship.glob('chips/*.tif'))
    chips = [(chip / rim_levels(chip))[-1] for chip in map(bands_of, files)]
    stock, columns = speckle((STRIP, width), rng), np.arange(width) / WAVELENGTH
    with rasterio.open(path, 'w', 'GTiff', width, height, 1, dtype='uint8', **PLACE) as scene:
        for top in range(0, height, STRIP):
            strip, rows = np.roll(stock, rng.integers(width), 1), np.c_[top : top + STRIP]
            for number in rng.integers(len(chips), size=rng.poisson(SHIPS * STRIP / height)):
                chip = chips[number]
                y, x = rng.integers(np.subtract(strip.shape, chip.shape))
                strip[y : y + len(chip), x : x + chip.shape[1]] = chip
            wind = 1 + WIND * np.sin(2 * np.pi * columns) * np.cos(2 * np.pi * rows / WAVELENGTH)
            grey = np.rint(GREY * wind * strip).clip(1, 255).astype(np.uint8)[: height - top]
            scene.write(grey, 1, window=((top, top + len(grey)), (0, width)))
