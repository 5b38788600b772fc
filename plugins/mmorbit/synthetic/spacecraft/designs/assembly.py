"""Putting parts on a bus."""

from collections.abc import Callable

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Craft, Piece, unit
from mmorbit.synthetic.spacecraft.designs import finishes, solids
from mmorbit.synthetic.spacecraft.designs.bus import Bus
from mmorbit.synthetic.spacecraft.kinds import ANTENNA

PLACEMENT_TRIES = 30

Group = tuple[str | None, list[Piece]]  # a kind of part, or None for the body


def assembled(groups: list[Group]) -> Craft:
    craft = Craft([piece for _, pieces in groups for piece in pieces])
    owners = np.repeat(np.arange(len(groups)), [len(pieces) for _, pieces in groups])[craft.pieces]
    for number, (label, _) in enumerate(groups):
        if label:
            craft.add_part(label, owners == number)
    return craft


def mounted(pieces: list[Piece], bus: Bus, rng: np.random.Generator) -> list[Piece]:
    point, normal = bus.mount(rng.normal(size=3), bus.length * rng.uniform(-0.4, 0.4))
    return solids.placed(pieces, solids.frame(point, normal))


def wing_frames(bus: Bus, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    height, sweep = bus.length * rng.uniform(-0.45, 0.1), rng.choice([0, 0, rng.uniform(-0.4, 0.2)])
    tilt, frames = rng.uniform(0, np.pi), []
    for number in range(count):
        turn = 2 * np.pi * number / count
        out, around = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0]])
        # Opposite wings follow the sun together; three or four are pitched like a windmill's sails.
        face = (np.array([0, 1, 0]) if count < 3 else around) * np.sin(tilt) + (0, 0, np.cos(tilt))
        along = unit(out + np.array([0, 0, sweep]))
        frames.append(solids.frame(bus.mount(out, height)[0], face - along * (face @ along), along))
    return frames


def dish_on_boom(
    bus: Bus,
    groups: list[Group],
    radii: tuple[float, float],
    make: Callable[[float, np.random.Generator], list[Piece]],
    rng: np.random.Generator,
) -> list[Group]:
    """Where it runs into nothing; none if there is no such place."""
    corners = np.concatenate([piece.corners for _, pieces in groups for piece in pieces])
    taken = np.einsum('sc,nci->nsi', rng.dirichlet(np.ones(3), 6), corners).reshape(-1, 3)
    radius = np.exp(rng.uniform(*np.log(radii)))
    for _ in range(PLACEMENT_TRIES):
        foot, normal = bus.mount(rng.normal(size=3))
        hub = foot + unit(normal + 0.3 * rng.normal(size=3)) * rng.uniform(0.15, 1.1)
        aim = unit(normal + 0.6 * rng.normal(size=3))
        if np.linalg.norm(taken - hub - 0.6 * radius * aim, axis=1).min() > 1.05 * radius:
            arm = solids.rod(foot, hub, rng.uniform(0.015, 0.04), finishes.paint(rng))
            dish = solids.placed(make(radius, rng), solids.frame(hub, aim))
            return [(ANTENNA, dish), (None, [arm])]
    return []
