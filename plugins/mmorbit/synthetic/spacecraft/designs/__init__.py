"""The built-in spacecraft, each drawn from a seed."""

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Craft, Piece, unit
from mmorbit.synthetic.spacecraft.designs import finishes, fittings, solids
from mmorbit.synthetic.spacecraft.designs.bus import Bus, design_bus
from mmorbit.synthetic.spacecraft.designs.wings import design_wing

ANTENNA, SOLAR_WING = CLASSES = ('antenna', 'solar_wing')
LOOK_ALIKES = {
    fittings.radiator: 0.6,
    fittings.telescope: 0.7,
    fittings.tank: 0.6,
    fittings.boom: 0.7,
}
PLACEMENT_TRIES = 30

Group = tuple[str | None, list[Piece]]  # a class name, or None for the body


def design_craft(rng: np.random.Generator) -> Craft:
    bus = design_bus(rng)
    groups = [(None, bus.pieces), *_wings(bus, rng), *_fittings(bus, rng)]
    for _ in range(rng.choice(5, p=[0.05, 0.45, 0.3, 0.12, 0.08])):
        groups += _antenna(bus, groups, rng)
    craft = Craft([piece for _, pieces in groups for piece in pieces])
    owners = np.repeat(np.arange(len(groups)), [len(pieces) for _, pieces in groups])[craft.pieces]
    for number, (label, _) in enumerate(groups):
        if label:
            craft.add_part(label, owners == number)
    return craft


def _wings(bus: Bus, rng: np.random.Generator) -> list[Group]:
    count, wing = rng.choice([1, 2, 3, 4], p=[0.15, 0.55, 0.1, 0.2]), design_wing(rng)
    height, sweep = bus.length * rng.uniform(-0.45, 0.1), rng.choice([0, 0, rng.uniform(-0.4, 0.2)])
    tilt = rng.uniform(0, np.pi)
    groups: list[Group] = []
    for number in range(count):
        turn = 2 * np.pi * number / count
        out, around = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0]])
        # Opposite wings follow the sun together; three or four are pitched like a windmill's sails.
        face = (np.array([0, 1, 0]) if count < 3 else around) * np.sin(tilt) + (0, 0, np.cos(tilt))
        along = unit(out + np.array([0, 0, sweep]))
        place = solids.frame(bus.mount(out, height)[0], face - along * (face @ along), along)
        groups += [(SOLAR_WING, solids.placed(wing.array, place))]
        groups += [(None, solids.placed(wing.yoke, place))]
    return groups


def _fittings(bus: Bus, rng: np.random.Generator) -> list[Group]:
    palette = [finishes.hull(rng), finishes.hull(rng), finishes.paint(rng), fittings.SOOT]
    fitted = [fittings.equipment(palette[rng.integers(4)], rng) for _ in range(rng.integers(4, 30))]
    fitted += [make(rng) for make, mean in LOOK_ALIKES.items() for _ in range(rng.poisson(mean))]
    groups: list[Group] = []
    for pieces in fitted:
        point, normal = bus.mount(rng.normal(size=3), bus.length * rng.uniform(-0.4, 0.4))
        groups.append((None, solids.placed(pieces, solids.frame(point, normal))))
    stern = solids.frame((0, 0, -bus.length / 2), (0, 0, -1))
    for make, chance in ((fittings.nozzle, 0.55), (fittings.sunshade, 0.12)):
        if rng.random() < chance:
            groups.append((None, solids.placed(make(rng), stern)))
    return groups


def _antenna(bus: Bus, groups: list[Group], rng: np.random.Generator) -> list[Group]:
    """A dish on a boom, where it runs into nothing; none if there is no such place."""
    corners = np.concatenate([piece.corners for _, pieces in groups for piece in pieces])
    taken = np.einsum('sc,nci->nsi', rng.dirichlet(np.ones(3), 6), corners).reshape(-1, 3)
    radius = np.exp(rng.uniform(np.log(0.25), np.log(0.85)))
    for _ in range(PLACEMENT_TRIES):
        foot, normal = bus.mount(rng.normal(size=3))
        hub = foot + unit(normal + 0.3 * rng.normal(size=3)) * rng.uniform(0.15, 1.1)
        aim = unit(normal + 0.6 * rng.normal(size=3))
        if np.linalg.norm(taken - hub - 0.6 * radius * aim, axis=1).min() > 1.05 * radius:
            arm = solids.rod(foot, hub, rng.uniform(0.015, 0.04), finishes.paint(rng))
            dish = solids.placed(fittings.dish(radius, rng), solids.frame(hub, aim))
            return [(ANTENNA, dish), (None, [arm])]
    return []
