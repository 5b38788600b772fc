"""Antennas of each kind. Each stands on z."""

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Piece
from mmorbit.synthetic.spacecraft.designs import finishes, fittings, solids


def reflector(radius: float, rng: np.random.Generator) -> list[Piece]:
    """A dish with its own feed, or a shallow oval one that is fed from the bus."""
    if rng.random() < 0.5:
        return fittings.dish(radius, rng)
    finish = finishes.reflector(rng) if rng.random() < 0.8 else finishes.foil(rng)
    rings, depth = np.linspace(0, 1, 7), rng.uniform(0.06, 0.35)
    sides = int(rng.choice([8, 12, 40, 40, 40, 40]))
    pieces = [solids.lathe(radius * np.column_stack([rings, depth * rings**2]), finish, sides)]
    if rng.random() < 0.4:  # ribs across its back
        rim = np.insert(solids.polygon(int(rng.integers(3, 9)), 0.6 * radius), 2, 0, axis=1)
        pieces += [solids.rod((0, 0, -0.1 * radius), end, 0.02 * radius, finish) for end in rim]
    return solids.placed(pieces, np.diag([1, rng.uniform(0.8, 1), 1, 1]))


def horn(rng: np.random.Generator) -> list[Piece]:
    radius, length = rng.uniform(0.06, 0.17), rng.uniform(0.2, 0.5)
    profile = [(0.25 * radius, 0), (0.25 * radius, 0.3 * length), (radius, length)]
    return [solids.lathe(profile, finishes.reflector(rng), int(rng.choice([4, solids.ROUND])))]


def whip(rng: np.random.Generator) -> list[Piece]:
    tip = rng.uniform(0.5, 1.8) * np.array([*rng.normal(0, 0.3, 2), 1])
    return [solids.rod((0, 0, 0), tip, rng.uniform(0.006, 0.018), finishes.paint(rng))]


def flat_array(rng: np.random.Generator) -> list[Piece]:
    """A tile of patches, or a radar's long plank, which lies along the wall."""
    width, lift = rng.uniform(0.3, 0.7), rng.uniform(0.06, 0.2)
    tiles, finish = int(rng.choice([1, 1, 3, 5])), finishes.patches(rng)
    pieces = [solids.drum(0.05, lift, finish)]
    for place in width * (np.arange(tiles) - (tiles - 1) / 2):
        tile = solids.box((width, width, 0.05), finish)
        pieces += solids.placed(tile, solids.frame((place, 0, lift)))
    return pieces
