"""Land: its outline, with rivers, basins and piers, and the towns and yards on it."""

import cv2
import numpy as np

from mmorbit.ops import motion
from mmorbit.ops.motion import zoom as factor_within
from mmorbit.ops.rotated import RECTANGLE
from mmorbit.synthetic.terrain import countryside, fractal

GROUND_POWERS = (1.5, 16)  # over the water
BUILT_POWERS = (5, 150)


def coast(side: int, spacing: float) -> np.ndarray:
    """1 on land and 0 on water."""
    turn, steps = motion.random_turn(1, 1)[:, :2], np.linspace(-1, 1, side // 4)
    inland = turn[0, 0] * steps + turn[0, 1] * steps[:, None] + np.random.uniform(-0.7, 0.3)
    inland += factor_within((0.02, 0.6)) * fractal(side // 4, 48, np.random.uniform(0.25, 0.55))
    if np.random.random() < 0.3:  # a river
        inland = abs(inland) - np.random.uniform(0.1, 0.7)
    land = (cv2.resize(inland, (side, side)) > 0).astype(np.uint8)
    shore = np.argwhere(abs(inland) < 0.04)[:, ::-1] * 4
    for _ in range(np.random.poisson(factor_within((1, 14))) if len(shore) else 0):
        kind = np.random.choice(3, p=(0.4, 0.3, 0.3))  # a pier, a basin, or a jetty or bridge
        sides = np.array(
            [factor_within((200, 1200)), factor_within((8, 30) if kind == 2 else (40, 300))]
        )
        axes = turn if np.random.random() < 0.75 else motion.random_turn(1, 1)[:, :2]
        axes = axes[:: np.random.choice([1, 1, -1])] * (sides[:, None] / spacing**0.75 / 1.3 + 1)
        corners = RECTANGLE @ axes
        corners += shore[np.random.randint(len(shore))] + np.random.uniform(-0.5, 0.5) * axes[0]
        cv2.fillConvexPoly(land, corners.astype(np.int32), int(kind != 1))
    return land


def ground(side: int, spacing: float, real: np.ndarray | None) -> np.ndarray:
    """Countryside or `real` amplitudes, and districts on it."""
    if real is None:
        amplitudes = cv2.resize(countryside(side // 2).astype(np.float32), (side, side))
        amplitudes = amplitudes ** np.random.uniform(0.4, 0.9)
    else:
        amplitudes = (real + 0.01) ** np.random.uniform(1, 1.8)
    power = factor_within(GROUND_POWERS) * (amplitudes / np.median(amplitudes[::8, ::8])) ** 2
    for _ in range(np.random.choice([0, 1, 2, 2, 3]) if real is None else np.random.randint(2)):
        within = cv2.resize(fractal(side // 8, 24, 0.4), (side, side)) > np.random.uniform(-0.8, 1)
        power = np.where(within, _district(side, spacing), power)
    roads = np.random.randint(-side // 4, side * 5 // 4, (np.random.poisson(3), 2, 2))
    for first, last in roads.tolist():
        cv2.line(power, first, last, factor_within((0.7, 60)), np.random.randint(1, 4))
    points = np.random.randint(side, size=(2, int(side**2 * factor_within((0.001, 0.05)))))
    power[*points] *= np.random.lognormal(1.5, 1, points.shape[1])
    return np.asarray(power)


def add_quaysides(power: np.ndarray, quays: np.ndarray) -> None:
    """Walls that face the radar are bright lines, and cranes and bollards are bright points."""
    share, usual = np.random.random(), factor_within(BUILT_POWERS)
    for first, last in quays[np.random.random(len(quays)) < share]:
        count = int(np.linalg.norm(last - first) * factor_within((0.1, 2))) + 1
        places = np.linspace(first, last, count) + np.random.normal(
            0, factor_within((0.2, 2.5)), (count, 2)
        )
        columns, rows = places.clip(0, len(power) - 1).astype(int).T
        power[rows, columns] += usual * np.random.lognormal(np.random.normal(), 1, count)


def _district(side: int, spacing: float) -> np.ndarray:
    """Blocks on a grid of streets: houses, sheds with bright eaves, or rows of containers."""
    span = side * 3 // 4
    plan = np.full((span, span), factor_within((1.2, 8)), np.float32)
    block = np.array([factor_within((25, 200)), factor_within((25, 120))]) / spacing**0.7 + 3
    filled, usual, streets = (
        np.random.uniform(0.3, 1),
        factor_within(BUILT_POWERS),
        np.random.uniform(0.1, 0.45),
    )
    rows, columns = (np.arange(span) / one for one in block)
    plots = np.random.lognormal(
        0, np.random.uniform(0.3, 1.3), (int(rows[-1]) + 1, int(columns[-1]) + 1)
    )
    plots *= usual * (np.random.random(plots.shape) < filled)
    down, across = ((one % 1 > streets) * np.ones(span) for one in (rows, columns))
    if (kind := np.random.randint(3)) == 1:
        across *= np.where(columns % 1 < streets + 1.5 / block[1], 3, 0.05)
    elif kind == 2:
        across *= np.where(np.arange(span) % np.random.randint(2, 6), 0.2, 3)
    grain = np.random.uniform(0.7, 2)
    cells = int(span / factor_within((1.5, 4)))
    grains = np.exp(grain * np.random.standard_normal((cells, cells)) - grain**2 / 2)
    rough = cv2.resize(grains, (span, span), interpolation=cv2.INTER_NEAREST)
    plan += plots[np.ix_(rows.astype(int), columns.astype(int))] * np.outer(down, across) * rough
    return cv2.warpAffine(plan, motion.random_turn(1, 1), (side, side), borderMode=cv2.BORDER_WRAP)
