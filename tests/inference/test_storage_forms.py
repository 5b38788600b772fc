"""The shipped model finds the same ships in one scene, however that is stored."""

import numpy as np
import pytest
import rasterio
from rasterio import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject, transform
from scipy.ndimage import gaussian_filter

import mmorbit

pytest.importorskip('onnxruntime')
pytestmark = pytest.mark.filterwarnings('ignore::UserWarning')

HEIGHT, WIDTH, UTM = 500, 700, 32633
GRID = Affine(10, 0, 450_000, 0, -10, 8_660_000)  # at 78 degrees north
# Ships of 140 to 320 m, 14 to 20 dB over a sea of 1.
CENTRES = np.mgrid[60 : WIDTH - 40 : 64, 60 : HEIGHT - 40 : 80].reshape(2, -1).T


@pytest.fixture(scope='module')
def scene():
    rng, (rows, columns) = np.random.default_rng(0), np.mgrid[:HEIGHT, :WIDTH] + 0.5
    ground = np.ones((HEIGHT, WIDTH))
    for x, y in CENTRES:
        length, heading = rng.uniform(7, 16), rng.uniform(0, np.pi)
        offsets = (columns - x + 1j * (rows - y)) * np.exp(1j * heading)
        ground[np.hypot(offsets.real / length, offsets.imag * 4 / length) < 1] = rng.uniform(5, 10)
    looks = gaussian_filter(rng.gamma(2, 1 / 2, ground.shape), 0.5)
    return np.float32(gaussian_filter(ground, 0.7) * np.sqrt(looks))


def decibels(amplitudes):
    return 20 * np.log10(amplitudes)


def stretched(values, low, high, white=255):
    grey = np.rint((values - low) / (high - low) * white).clip(0, white)
    return grey.astype(np.min_scalar_type(white))


# From amplitudes and a number from 0 to 1 to the values, the fills to choose from, and the units.
FORMS = {
    'uint16': lambda a, u: (np.uint16(np.rint(a * 40 * 50**u)), [0, 1, 65535], None),
    'uint8': lambda a, u: (stretched(a, 0, 8 + 20 * u), [0, 1, 255], None),
    'black water': lambda a, u: (stretched(a, 1.6 + u, 6), [0], None),
    'amplitude': lambda a, u: (a * 1e-3 * 1e6**u, [0, np.nan, -9999, 1e-7], 'amplitude'),
    'intensity': lambda a, u: (a**2 * 1e-3 * 30**u, [0, np.nan, 1, 1e-10], 'intensity'),
    'decibels': lambda a, u: (decibels(a) - 28 + 14 * u, [0, -100, -9999, -np.inf], None),
    'decibels x 10': lambda a, u: (np.int16(10 * (decibels(a) - 28 + 14 * u)), [0, -32768], None),
    'decibels x 100': lambda a, u: (
        np.int16(100 * (decibels(a) - 28 + 14 * u)), [0, -10000, 32767], None,
    ),
    '8-bit decibels': lambda a, u: (stretched(decibels(a), -10 - 15 * u, 22), [0, 1], None),
    '16-bit decibels': lambda a, u: (stretched(decibels(a), -20 - 30 * u, 40, 65535), [0], None),
}  # fmt: skip


def warped(amplitudes, crs):
    """As gdalwarp would, but in degrees to pixels of 10 m from north to south."""
    bounds = (GRID.c, GRID.f - 10 * HEIGHT, GRID.c + 10 * WIDTH, GRID.f)
    fixed = {'resolution': 9e-5} if crs == 4326 else {}
    grid, width, height = calculate_default_transform(UTM, crs, WIDTH, HEIGHT, *bounds, **fixed)
    target, where = np.zeros((height, width), 'f4'), dict(src_transform=GRID, dst_transform=grid)
    reproject(amplitudes, target, src_crs=UTM, dst_crs=crs, resampling=Resampling.nearest, **where)
    return target, grid


def missed_and_false(found):
    truth = np.transpose(GRID @ tuple(CENTRES.T))
    places = np.reshape([(one.longitude, one.latitude) for one in found], (-1, 2))
    near = (
        np.linalg.norm(truth[:, None] - np.transpose(transform(4326, UTM, *places.T)), axis=2) < 30
    )
    return len(truth) + len(found) - 2 * near.any(axis=1).sum()


@pytest.mark.parametrize('seed', range(2 * len(FORMS)))
def test_gain_offset_fill_padding_and_projection_change_no_ship(scene, tmp_path, seed):
    rng, form = np.random.default_rng(seed), list(FORMS)[seed % len(FORMS)]
    crs = [UTM, 4326, 3857, 3413][rng.integers(4)]
    amplitudes, grid = warped(scene, crs)
    padding = rng.integers(0, 150, (2, 2))
    amplitudes, grid = np.pad(amplitudes, padding), grid @ Affine.translation(*-padding[::-1, 0])
    values, fills, units = FORMS[form](np.where(amplitudes > 0, amplitudes, 1), rng.random())
    values[amplitudes == 0] = fills[rng.integers(len(fills))]
    profile = dict(crs=rasterio.CRS.from_epsg(crs), transform=grid, dtype=values.dtype)
    with rasterio.open(tmp_path / 'a.tif', 'w', 'GTiff', *values.shape[::-1], 1, **profile) as file:
        file.write(values, 1)
    found = mmorbit.Detector('sar-ships', 'cpu', units=units)(tmp_path / 'a.tif')
    assert missed_and_false(found) <= 0.02 * len(CENTRES), (form, crs, values[0, 0])
