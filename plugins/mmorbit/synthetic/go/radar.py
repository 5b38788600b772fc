"""The radar: which wave vectors it samples, and how it focuses their returns.

Positions are in metres in the radar's frame: x is cross-range, y points at the radar and z is
normal to the slant plane. The image's centre is the origin and the radar lies below it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, sparse
from scipy.signal.windows import taylor

LIGHT_SPEED = 299_792_458.0
REACH = 5  # cells to each side, for five digits
SPREAD = 4 * REACH / (3 * np.pi)  # twice the variance that suits it


@dataclass(frozen=True)
class Radar:
    """A spotlight radar whose samples lie on the square grid that polar formatting gives."""

    frequency: float = 10e9
    aperture_degrees: float = 12.6
    samples: int = 200  # along frequency, and along the aperture
    pixels: int = 300
    sidelobe_db: int = 35

    @property
    def wavelength(self) -> float:
        return LIGHT_SPEED / self.frequency

    @property
    def resolution(self) -> float:
        """The same in range and cross-range, which fixes the bandwidth."""
        return self.wavelength / (4 * np.tan(np.radians(self.aperture_degrees / 2)))

    @property
    def scene_side(self) -> float:
        return self.samples * self.resolution

    @cached_property
    def wave_vectors(self) -> np.ndarray:
        """(samples, samples, 3), pointing at the radar, of length 2 pi / wavelength."""
        offsets = (np.arange(self.samples) - self.samples // 2) * np.pi / self.scene_side
        across, along = np.meshgrid(offsets, offsets + 2 * np.pi / self.wavelength)
        return np.stack([across, along, np.zeros_like(across)], axis=-1)

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """Where points focus, as (x, y) from the outer corner of the first pixel."""
        return points[..., :2] * self.pixels / self.scene_side + self.pixels // 2 + 0.5

    def point_returns(self, points: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
        """The summed returns of scattering centres, by a non-uniform FFT.

        Each is spread over a few cells of a grid that is twice as fine as the resolution, and the
        spread's own spectrum is divided out afterwards (Greengard and Lee, 2004).
        """
        side, frequencies = 2 * self.samples, np.arange(self.samples) - self.samples // 2
        across, along = (_spread(points[:, axis] * side / self.scene_side, side) for axis in (0, 1))
        phases = 4j * np.pi / self.wavelength * points[:, 1]
        carried = amplitudes * np.exp(phases)
        grid = (along.T @ (across * carried[:, None].astype(np.complex64))).toarray()
        spectrum = fft.ifft(fft.ifft(grid, norm='forward').T[frequencies], norm='forward').T
        roll_off = np.sqrt(np.pi * SPREAD) * np.exp(-SPREAD * (np.pi * frequencies / side) ** 2)
        return spectrum[frequencies] / np.outer(roll_off, roll_off)

    def focus(self, returns: np.ndarray) -> np.ndarray:
        """The complex image, in which a lone point's peak is the root of its cross-section."""
        window = taylor(self.samples, sll=self.sidelobe_db)
        weighted = returns * np.outer(window, window) / window.sum() ** 2
        return fft.fftshift(fft.fft2(weighted.astype(np.complex64), (self.pixels, self.pixels)))


def _spread(places: np.ndarray, side: int) -> sparse.csr_array:
    """A row for each place: a Gaussian around it, on a ring of `side` cells."""
    cells = np.floor(places).astype(int)[:, None] + np.arange(1 - REACH, 1 + REACH)
    weights = np.exp(-((cells - places[:, None]).astype(np.float32) ** 2) / SPREAD)
    rows = np.arange(0, cells.size + 1, 2 * REACH)
    return sparse.csr_array((weights.ravel(), cells.ravel() % side, rows), (len(places), side))
