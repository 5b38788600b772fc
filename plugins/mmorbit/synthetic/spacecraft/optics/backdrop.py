"""What lies behind a spacecraft, in linear light."""

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import fft, ndimage

TERRAIN_SIDE = 1024
LEVELS = np.linspace(0, 1, 256)
OCEANS = ((0.005, 0.03, 0.13), (0.02, 0.1, 0.35), (0.08, 0.22, 0.5), (0.01, 0.07, 0.14))
LANDS = ((0.04, 0.09, 0.03), (0.16, 0.13, 0.06), (0.45, 0.3, 0.15), (0.07, 0.1, 0.08))
BARE_WORLDS = ((0.3, 0.3, 0.3), (0.45, 0.17, 0.07), (0.55, 0.42, 0.28))
BARE_SHARE = 0.15
AIR = np.array((0.15, 0.35, 0.9), np.float32)


@functools.cache
def _terrain() -> Image.Image:
    """Three fractal fields as channels: height, ground cover, and cloud bent into swirls."""
    rng, side = np.random.default_rng(0), TERRAIN_SIDE
    frequency = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side)) * side

    def field(slope: float) -> np.ndarray:
        noise = fft.rfft2(rng.normal(size=(side, side)))
        values = fft.irfft2(noise * np.maximum(frequency, 4) ** -slope)
        return (values - values.mean()) / values.std()

    winds = np.mgrid[:side, :side] + 22 * np.array([field(2.6), field(2.6)])
    cloud = ndimage.map_coordinates(field(1.15), winds, order=1, mode='grid-wrap')
    fields = np.dstack([field(1.6), field(1.1), cloud])
    return Image.fromarray(np.tile((128 + 40 * fields).clip(0, 255).astype(np.uint8), (2, 2, 1)))


def patch(size: int, rng: np.random.Generator) -> np.ndarray:
    """The terrain under a random turn, zoom and slant."""
    turn, reach = rng.uniform(0, 2 * np.pi), rng.uniform(0.12, 0.5) * TERRAIN_SIDE
    along, across = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) * reach
    far, centre = rng.uniform(0.6, 1), TERRAIN_SIDE * rng.uniform(0.7, 1.3, 2)
    quad = centre + np.array([-across, -far * across, far * across, across])
    quad += np.outer([-1, 1, 1, -1], along)
    resampling = Image.Resampling.BILINEAR
    corners = quad.ravel().tolist()
    patch = _terrain().transform((size, size), Image.Transform.QUAD, corners, resampling)
    return np.asarray(patch).transpose(2, 0, 1)


def stars(size: int, rng: np.random.Generator, glow: bool = True) -> np.ndarray:
    sky = np.zeros((size, size, 3), np.float32)
    if glow and rng.random() < 0.5:  # stray light and nebulae
        colour = rng.uniform(0.1, 1, 3) * (0.6, 0.7, 1) * 10 ** rng.uniform(-2, -0.3)
        table = np.outer(LEVELS ** rng.uniform(0, 5), colour).astype(np.float32)
        sky = table[patch(size, rng)[rng.integers(3)]]
    count = int(size**2 * 10 ** rng.uniform(-4.5, -2.2))
    brightness = 0.05 * (1 + rng.pareto(1.1, (count, 1))).clip(max=100)
    sky[tuple(rng.integers(size, size=(2, count)))] += brightness * rng.uniform(0.7, 1, (count, 3))
    return sky


def planet(size: int, rng: np.random.Generator) -> np.ndarray:
    """Earth, or now and then a bare world, filling the frame or with its limb against the stars."""
    ground, bare = surface(size, rng)
    return behind_limb(lambda: stars(size, rng, glow=False), ground, bare, rng)


def surface(size: int, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """A world's ground and cloud, and whether it is bare of air."""
    height, cover, cloud = patch(size, rng)
    if bare := rng.random() < BARE_SHARE:
        colours = np.outer(0.2 + 1.6 * LEVELS**2, rng.choice(BARE_WORLDS)).astype(np.float32)
        ground = colours[height // 2 + cover // 2]
    else:
        low, high = rng.choice(LANDS, 2)
        land = low + np.outer(np.clip(3 * LEVELS - 1, 0, 1), high - low)
        sea = np.outer(0.8 + 0.4 * LEVELS, rng.choice(OCEANS))
        ashore = height > rng.uniform(90, 200)
        ground = np.vstack([sea, land]).astype(np.float32)[cover + 256 * ashore]
        overcast = np.clip((LEVELS - rng.uniform(0.35, 0.7)) * rng.uniform(2, 5), 0, 1) ** 1.5
        ground += (0.9 - ground) * overcast.astype(np.float32)[cloud][..., None]
    ground *= rng.uniform(0.3, 1.1)
    return ground, bare


def behind_limb(
    sky: Callable[[], np.ndarray], ground: np.ndarray, bare: bool, rng: np.random.Generator
) -> np.ndarray:
    size = len(ground)
    turn, radius = rng.uniform(0, 2 * np.pi), 10 ** rng.uniform(-0.4, 0.7)
    centre = (radius - rng.uniform(-0.3, 1.0)) * np.array([np.cos(turn), np.sin(turn)])
    x, y = (np.linspace(-0.5, 0.5, size) - centre[:, None]).astype(np.float32)
    above = (np.hypot(x, y[:, None]) - np.float32(radius))[..., None]
    solid = np.clip(0.5 - above * size, 0, 1)
    picture = ground * solid + sky() * (1 - solid)
    if not bare:
        depth = rng.uniform(0.004, 0.02) * (1 + 5 * solid)
        picture += (AIR - picture) * (0.8 * np.exp(-abs(above) / depth))
    return picture
