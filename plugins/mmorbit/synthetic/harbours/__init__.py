"""Ships at sea, at anchor and at quays, as a radar sees them.

The reflectivity is composed first and imaged afterwards, so that ship, quay and water share one
speckle and one blur. Reflectivity is power over the water's, and lengths are in pixels. All is
drawn from numpy's global generator.
"""

from itertools import chain

import cv2
import numpy as np

from mmorbit.ops.motion import zoom as factor_within
from mmorbit.structures import Instances
from mmorbit.synthetic.harbours import shores
from mmorbit.synthetic.harbours.berths import Berths
from mmorbit.synthetic.harbours.hulls import add_echoes, labels_of
from mmorbit.synthetic.harbours.radar import Radar
from mmorbit.synthetic.harbours.sea import add_buoys, sea

OPEN_SEA_PROBS = {True: 0.45, False: 0.12}  # by whether the radar is coarse
GHOST_PROB, GHOST_POWERS, GHOST_SMEARS = 0.25, (3e-4, 5e-3), (12, 60)


def harbour(side: int, real_land: np.ndarray | None = None) -> tuple[np.ndarray, Instances]:
    """A square of amplitudes over their clutter, and its ships.

    `real_land` is such a square with no ships, to take the place of simulated countryside.
    """
    radar, power = Radar.at_random(), sea(side)
    berths = Berths(np.zeros((side, side), np.uint8), radar)
    if np.random.random() > OPEN_SEA_PROBS[radar.coarse]:
        berths = Berths(land := shores.coast(side, radar.spacing), radar)
        power = np.where(land, shores.ground(side, radar.spacing, real_land), power)
        shores.add_quaysides(power, berths.quays)
        for building in chain(berths.ashore(), () if radar.coarse else berths.fixtures()):
            add_echoes(power, building, radar)
        berths.moor()
    berths.anchor()
    for hull in berths.hulls:
        add_echoes(power, hull, radar)
    if not radar.coarse:  # a coarse one would show a boat no differently
        add_buoys(power)
        if np.random.random() < GHOST_PROB:
            power += _ghosts(power, radar.azimuth)
    return radar.image(power), labels_of(berths.hulls, radar, side)


def _ghosts(power: np.ndarray, azimuth: int) -> np.ndarray:
    """Azimuth ambiguities: faint copies, out of focus."""
    smear = np.roll([round(factor_within(GHOST_SMEARS)), 3], azimuth)
    shifted = np.roll(power, np.random.randint(len(power), size=2), (0, 1))
    return factor_within(GHOST_POWERS) * cv2.blur(shifted, smear.tolist())
