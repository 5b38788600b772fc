"""Backdrops with more in them that is no spacecraft: globes, rocks, nebulae and the sun."""

import numpy as np

from mmorbit.synthetic.spacecraft.craft import unit
from mmorbit.synthetic.spacecraft.optics import backdrop


def vista(size: int, planet_share: float, rng: np.random.Generator) -> np.ndarray:
    picture = sky = _sky(size, rng)
    for _ in range(rng.choice(3, p=[0.6, 0.33, 0.07])):
        _add_globe(sky, rng)
    if rng.random() < planet_share:
        picture = backdrop.behind_limb(lambda: sky, *_ground(size, rng), rng)
    if rng.random() < 0.25:
        picture += _sun(size, rng)
    return picture


def _sky(size: int, rng: np.random.Generator) -> np.ndarray:
    kind = rng.choice(['black', 'stars', 'nebula', 'plain'], p=[0.2, 0.4, 0.3, 0.1])
    if kind == 'black':
        return np.zeros((size, size, 3), np.float32)
    x, y = _around(rng.uniform(-0.5, 1.5, 2), size)
    fade = np.exp(-(x**2 + y**2) * rng.uniform(0, 3))[..., None]
    if kind == 'plain':  # a studio's wall, or a page
        return (fade**0.3 * rng.uniform(0.1, 1.3) * rng.uniform(0.75, 1, 3)).astype(np.float32)
    sky = backdrop.stars(size, rng, glow=False)
    if kind == 'nebula':
        colour = rng.uniform(0.1, 1, 3) ** 2 * (0.4, 0.5, 1) * 10 ** rng.uniform(-1.3, 0)
        wisps = _false_colours(size, rng) ** rng.uniform(0, 1.5)
        sky += fade * wisps * colour.astype(np.float32)
    return sky


def _false_colours(size: int, rng: np.random.Generator) -> np.ndarray:
    """Terrain with sharp and soft borders between a few related colours."""
    stops = np.sort(rng.normal(0.5, 0.17, 7))
    colours = rng.random((7, 1)) ** 2 * rng.uniform(rng.uniform(0.2, 1), 1, (7, 3))
    table = np.column_stack([np.interp(backdrop.LEVELS, stops, one) for one in colours.T])
    return table.astype(np.float32)[backdrop.patch(size, rng)[rng.integers(3)]]


def _ground(size: int, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """A world's surface, and whether it is bare of air."""
    ground, bare = backdrop.surface(size, rng)
    if rng.random() < 0.3:
        ground += rng.uniform(0.3, 1) * (_false_colours(size, rng) - ground)
    if not bare and rng.random() < 0.5:
        ground += rng.uniform(0, 0.4) * (backdrop.AIR - ground)
    if rng.random() < 0.3:  # dusk
        x, y = _around(rng.random(2), size)
        ground *= np.exp(-(x**2 + y**2) * rng.uniform(1, 10))[..., None]
    return ground, bare


def _add_globe(picture: np.ndarray, rng: np.random.Generator) -> None:
    """A whole planet or moon, or a lumpy asteroid, lit from one side."""
    size, radius = len(picture), 10 ** rng.uniform(-1.5, -0.35)
    x, y = (offsets / radius for offsets in _around(rng.random(2), size))
    side = max(int(2 * radius * size), 32)
    ground, bare = _ground(side, rng)
    reach = np.hypot(x, y)
    if bare and rng.random() < 0.5:
        turn = np.arctan2(y, x)
        for lobes in range(2, 12):
            reach *= 1 + rng.normal(0, 0.25 / lobes**1.3) * np.sin(lobes * turn + rng.uniform(0, 7))
    inside = reach < 1
    x, y = (np.broadcast_to(one, inside.shape)[inside] for one in (x, y))
    normals = np.column_stack([x, y, np.sqrt(1 - reach[inside] ** 2)])
    columns, rows = ((normals[:, :2] / (1 + normals[:, 2:]) + 1) * side / 2).astype(int).T % side
    lit = (normals @ unit(rng.normal((0, 0, 1), 0.8))).clip(0.02)[:, None]
    cover = ((1 - reach[inside]) * radius * size).clip(max=1)[:, None]
    picture[inside] += cover * (1.3 * lit * ground[rows, columns] - picture[inside])
    if not bare:
        halo = rng.uniform(0, 0.7) * np.exp(-abs(reach - 1) / rng.uniform(0.01, 0.06))
        picture += halo[..., None] * backdrop.AIR


def _sun(size: int, rng: np.random.Generator) -> np.ndarray:
    """With a lens's rays and ring."""
    x, y = _around(rng.random(2), size)
    reach, turn = np.hypot(x, y) / 10 ** rng.uniform(-2, -1.1), np.arctan2(y, x)
    rays = abs(np.cos(int(rng.integers(2, 9)) * turn + rng.uniform(0, 3))) ** rng.uniform(4, 60)
    glow = 3 / (1 + reach**2) ** 1.2 + rng.uniform(0, 1.5) * rays * np.exp(-reach / 2.5)
    glow += rng.choice([0, 0.1]) * np.exp(-((reach - rng.uniform(3, 9)) ** 2) * 3)
    colour = np.array([(1, 1, 1), (1, 0.7, 0.3), (0.25, 0.5, 1)], np.float32)[rng.integers(3)]
    return glow[..., None] * colour


def _around(centre: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's and row's offset from a point, in sides of the picture."""
    x, y = (np.linspace(0, 1, size) - centre[:, None]).astype(np.float32)
    return x, y[:, None]
