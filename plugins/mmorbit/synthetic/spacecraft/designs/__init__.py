"""The built-in spacecraft, each drawn from a seed. Those here are of the paper's two-class set."""

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Craft
from mmorbit.synthetic.spacecraft.designs import finishes, fittings, solids
from mmorbit.synthetic.spacecraft.designs.assembly import (
    Group,
    assembled,
    dish_on_boom,
    mounted,
    wing_frames,
)
from mmorbit.synthetic.spacecraft.designs.bus import Bus, design_bus
from mmorbit.synthetic.spacecraft.designs.wings import design_wing
from mmorbit.synthetic.spacecraft.kinds import ANTENNA, SOLAR_WING

CLASSES = (ANTENNA, SOLAR_WING)
LOOK_ALIKES = {
    fittings.radiator: 0.6,
    fittings.telescope: 0.7,
    fittings.tank: 0.6,
    fittings.boom: 0.7,
}


def design_craft(rng: np.random.Generator) -> Craft:
    bus = design_bus(rng)
    groups = [(None, bus.pieces), *_wings(bus, rng), *_fittings(bus, rng)]
    for _ in range(rng.choice(5, p=[0.05, 0.45, 0.3, 0.12, 0.08])):
        groups += dish_on_boom(bus, groups, (0.25, 0.85), fittings.dish, rng)
    return assembled(groups)


def _wings(bus: Bus, rng: np.random.Generator) -> list[Group]:
    count, wing = rng.choice([1, 2, 3, 4], p=[0.15, 0.55, 0.1, 0.2]), design_wing(rng)
    return [
        (label, solids.placed(pieces, place))
        for place in wing_frames(bus, int(count), rng)
        for label, pieces in ((SOLAR_WING, wing.array), (None, wing.yoke))
    ]


def _fittings(bus: Bus, rng: np.random.Generator) -> list[Group]:
    palette = [finishes.hull(rng), finishes.hull(rng), finishes.paint(rng), fittings.SOOT]
    fitted = [fittings.equipment(palette[rng.integers(4)], rng) for _ in range(rng.integers(4, 30))]
    fitted += [make(rng) for make, mean in LOOK_ALIKES.items() for _ in range(rng.poisson(mean))]
    groups: list[Group] = [(None, mounted(pieces, bus, rng)) for pieces in fitted]
    stern = solids.frame((0, 0, -bus.length / 2), (0, 0, -1))
    for make, chance in ((fittings.nozzle, 0.55), (fittings.sunshade, 0.12)):
        if rng.random() < chance:
            groups.append((None, solids.placed(make(rng), stern)))
    return groups
