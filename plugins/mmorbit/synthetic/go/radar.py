"""The radar: which wave vectors it samples, and how it focuses their returns.

Positions are in metres in the radar's frame: x is cross-range, y points at the radar and z is
normal to the slant plane. The image's centre is the origin and the radar lies below it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.signal.windows import taylor

LIGHT_SPEED = 299_792_458.0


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
        """The summed returns of scattering centres, whose phases separate by axis."""
        across = _round_trip(points[:, 0], self.wave_vectors[0, :, 0])
        along = _round_trip(points[:, 1], self.wave_vectors[:, 0, 1])
        return (along.T * amplitudes.astype(np.complex64)) @ across

    def focus(self, returns: np.ndarray) -> np.ndarray:
        """The complex image, in which a lone point's peak is the root of its cross-section."""
        window = taylor(self.samples, sll=self.sidelobe_db)
        weighted = returns * np.outer(window, window) / window.sum() ** 2
        return fft.fftshift(fft.fft2(weighted, (self.pixels, self.pixels)))


def _round_trip(distances: np.ndarray, wave_numbers: np.ndarray) -> np.ndarray:
    """exp(2j d k) for every pair, from single-precision sines, which outrun `np.exp`."""
    phase = np.outer(distances.astype(np.float32), 2 * wave_numbers.astype(np.float32))
    phasors = np.empty(phase.shape, np.complex64)
    np.cos(phase, out=phasors.real)
    np.sin(phase, out=phasors.imag)
    return phasors
