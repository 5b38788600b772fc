"""Spacecraft of several families, with every kind of part labelled."""

from dataclasses import dataclass

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Craft, Piece
from mmorbit.synthetic.spacecraft.designs import antennas, finishes, fittings, solids
from mmorbit.synthetic.spacecraft.designs.assembly import (
    Group,
    assembled,
    dish_on_boom,
    mounted,
    wing_frames,
)
from mmorbit.synthetic.spacecraft.designs.bus import Bus, cubesat, design_bus
from mmorbit.synthetic.spacecraft.designs.wings import design_wing, hinged_wing
from mmorbit.synthetic.spacecraft.kinds import ANTENNA, DOCKING_RING, SOLAR_WING, THRUSTER


@dataclass(frozen=True)
class Family:
    """Its `share` of the designs, the counts to choose from, and mean counts of the rest."""

    share: float
    wings: tuple[int, ...]
    dishes: tuple[int, ...]
    dish_radius: tuple[float, float] = (0.2, 0.8)
    horns: float = 0.5
    whips: float = 0.5
    arrays: float = 0.15
    booms: float = 0.5
    ports: float = 0.2


FAMILIES = (
    Family(0.35, (1, 2, 2, 2, 3, 4), (0, 1, 1, 2)),  # observers
    Family(0.25, (2,), (2, 2, 3, 4, 6), (0.3, 0.9), horns=2, booms=0.1),  # relays
    Family(0.15, (0, 0, 2, 3), (1,), (0.6, 1.5), booms=1.5, arrays=0),  # probes
    Family(0.1, (0, 2, 2, 4), (0, 0, 1), (0.12, 0.3), booms=0, arrays=0, ports=1),  # ferries
)
CUBESAT_SHARE = 1 - sum(family.share for family in FAMILIES)


def design_varied(rng: np.random.Generator) -> Craft:
    number = rng.choice(len(FAMILIES) + 1, p=[*(one.share for one in FAMILIES), CUBESAT_SHARE])
    return assembled(_large(FAMILIES[number], rng) if number < len(FAMILIES) else _cubesat(rng))


def _large(family: Family, rng: np.random.Generator) -> list[Group]:
    bus = design_bus(rng, finishes.any_hull)
    wing = design_wing(rng, finishes.any_cells, two_sided=rng.random() < 0.5)
    enlarged = np.diag([*rng.uniform(0.7, 1.6) * rng.uniform(0.85, 1.15, 2), 1, 1])
    pieces = solids.placed(wing.array + wing.yoke, enlarged)
    groups: list[Group] = [
        (None, bus.pieces),
        *_clutter(bus, family, rng),
        *_ends(bus, family, rng),
    ]
    places = wing_frames(bus, rng.choice(family.wings), rng)
    groups += [(SOLAR_WING, solids.placed(pieces, place)) for place in places]
    for _ in range(rng.choice(family.dishes)):
        groups += dish_on_boom(bus, groups, family.dish_radius, antennas.reflector, rng)
    means = (family.horns, family.whips, family.arrays)
    for make, mean in zip((antennas.horn, antennas.whip, antennas.flat_array), means, strict=True):
        groups += [(ANTENNA, mounted(make(rng), bus, rng)) for _ in range(rng.poisson(mean))]
    return groups


def _clutter(bus: Bus, family: Family, rng: np.random.Generator) -> list[Group]:
    palette = [finishes.any_hull(rng), finishes.hull(rng), finishes.paint(rng), fittings.SOOT]
    count = int(10 ** rng.uniform(0.6, 1.8))
    fitted = [fittings.equipment(palette[rng.integers(4)], rng) for _ in range(count)]
    fitted += [fittings.struts(palette[2], rng) for _ in range(rng.poisson(count / 12))]
    means = {fittings.radiator: 0.3, fittings.telescope: 1, fittings.tank: 0.6}
    for make, mean in (means | {fittings.boom: family.booms}).items():
        fitted += [make(rng) for _ in range(rng.poisson(mean))]
    small = solids.placed(fittings.nozzle(rng), np.diag([0.3, 0.3, 0.3, 1]))
    thrusters = [(THRUSTER, mounted(small, bus, rng)) for _ in range(rng.choice([0, 0, 2, 5]))]
    return [*((None, mounted(pieces, bus, rng)) for pieces in fitted), *thrusters]


def _ends(bus: Bus, family: Family, rng: np.random.Generator) -> list[Group]:
    stern, bow = solids.frame((0, 0, -bus.length / 2), (0, 0, -1)), solids.frame((0, 0, bus.top))
    wide = solids.placed(fittings.telescope(rng), np.diag([2, 2, 1, 1]))
    chances: list[tuple[str | None, list[Piece], np.ndarray, float]] = [
        (THRUSTER, fittings.nozzle(rng), stern, 0.5),
        (DOCKING_RING, fittings.ring(rng.uniform(0.38, 0.48), rng), stern, 0.35),
        (None, fittings.sunshade(rng), stern, 0.12),
    ]
    if rng.random() < family.ports:
        chances.append((DOCKING_RING, fittings.ring(rng.uniform(0.18, 0.3), rng), bow, 1))
    else:
        chances.append((None, wide, bow, 0.35))
    return [
        (label, solids.placed(pieces, place))
        for label, pieces, place, chance in chances
        if rng.random() < chance
    ]


def _cubesat(rng: np.random.Generator) -> list[Group]:
    """Cells on its walls are of the body; only those that fold out are wings."""
    cells = finishes.tiles(rng) if rng.random() < 0.7 else finishes.any_cells(rng)
    bus = cubesat(cells if rng.random() < 0.75 else finishes.any_hull(rng), rng)
    back = cells if rng.random() < 0.5 else finishes.wing_back(rng)
    groups: list[Group] = [(None, bus.pieces)]
    lengthwise, leaves, droop = rng.random() < 0.5, int(rng.integers(1, 4)), rng.uniform(-0.9, 0.3)
    ways = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
    for out in ways[: rng.choice([0, 2, 2, 2 if lengthwise else 4])]:
        hinge = bus.mount(out)[0]
        if lengthwise:
            wing = hinged_wing(leaves, (1, bus.length), cells, back)
            place = solids.frame(hinge + np.array([0, 0.5, 0]), (0, 1, 0), out)
        else:
            wing = hinged_wing(1, (bus.length, 1), cells, back)
            along = out * np.cos(droop) + (0, 0, np.sin(droop))
            face = (0, 0, np.cos(droop)) - out * np.sin(droop)
            place = solids.frame(hinge + np.array([0, 0, bus.length / 2]), face, along)
        groups.append((SOLAR_WING, solids.placed(wing, place)))
    for _ in range(rng.integers(2, 12)):
        kit = fittings.equipment(finishes.hull(rng), rng)
        place = solids.frame((*rng.uniform(-0.3, 0.3, 2), -bus.length / 2), (0, 0, -1))
        groups.append((None, solids.placed(kit, place)))
    groups += [(None, mounted(fittings.telescope(rng), bus, rng)) for _ in range(rng.poisson(0.3))]
    groups += [(None, mounted(fittings.boom(rng), bus, rng)) for _ in range(rng.poisson(0.3))]
    return groups + [
        (ANTENNA, mounted(antennas.whip(rng), bus, rng)) for _ in range(rng.integers(5))
    ]
