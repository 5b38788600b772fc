"""Solar wings. Each runs out along x from the origin, with its cells towards z."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Material, Piece
from mmorbit.synthetic.spacecraft.designs import finishes, solids

THICKNESS = 0.02


@dataclass(frozen=True)
class Wing:
    """The `yoke` holds the `array` clear of the bus."""

    array: list[Piece]
    yoke: list[Piece]
    width: float


def design_wing(
    rng: np.random.Generator,
    cells: Callable[[np.random.Generator], Material] = finishes.cells,
    two_sided: bool = False,
) -> Wing:
    front, back, strut = cells(rng), finishes.wing_back(rng), finishes.paint(rng)
    style = rng.choice(['rigid', 'blanket', 'fan', 'petal'], p=[0.58, 0.17, 0.08, 0.17])
    reach = rng.uniform(0.03, 0.12) if style == 'petal' else rng.uniform(0.2, 1.0)
    outlines = OUTLINES[style](rng)
    # The cells show through a thin blanket.
    if two_sided or (style in ('blanket', 'fan') and rng.random() < 0.5):
        back = front
    array = [piece for outline in outlines for piece in _panel(outline, front, back, strut)]
    points = np.concatenate(outlines)
    length, width = np.ptp(points, axis=0)
    spine = solids.rod((0, 0, -THICKNESS / 2), (length, 0, -THICKNESS / 2), THICKNESS / 2.2, strut)
    array.append(spine)
    if style == 'blanket':
        array += [
            solids.rod((x, -width / 2, 0), (x, width / 2, 0), 0.02, strut) for x in (0, length)
        ]
    forks = (0,) if style == 'fan' or rng.random() < 0.5 else (-0.3 * width, 0.3 * width)
    radius = rng.uniform(0.012, 0.035)
    yoke = [solids.rod((-0.1, 0, 0), (reach, fork, 0), radius, strut) for fork in forks]
    return Wing(solids.placed(array, solids.frame((reach, 0, 0))), yoke, width)


def hinged_wing(
    leaves: int, size: tuple[float, float], front: Material, back: Material
) -> list[Piece]:
    outlines = _grid(leaves, 1, np.array(size), np.full(2, THICKNESS))
    return [piece for outline in outlines for piece in _panel(outline, front, back, back)]


def _panel(outline: np.ndarray, front: Material, back: Material, rim: Material) -> list[Piece]:
    loop = np.insert(outline, 2, -THICKNESS / 2, axis=1)
    edges = zip(loop, np.roll(loop, 1, axis=0), strict=True)
    return [
        solids.sheet(outline, front),
        solids.sheet(outline, back, -THICKNESS),
        *(solids.rod(start, end, THICKNESS / 2, rim) for start, end in edges),
    ]


def _grid(columns: int, rows: int, size: np.ndarray, gaps: np.ndarray) -> list[np.ndarray]:
    middle = np.array([0, (rows * (size[1] + gaps[1]) - gaps[1]) / 2])
    places = np.ndindex(columns, rows)
    return [solids.SQUARE * size + place * (size + gaps) - middle for place in places]


def _rigid(rng: np.random.Generator) -> list[np.ndarray]:
    columns, rows = int(rng.integers(1, 6)), int(rng.choice([1, 1, 1, 2]))
    size = np.array([rng.uniform(0.55, 1.2) * (1 + (columns == 1)), rng.uniform(0.8, 1.6) / rows])
    gaps = np.full(2, rng.uniform(0.015, 0.08))
    panels = _grid(columns, rows, size, gaps)
    if columns > 2 and rows == 1 and rng.random() < 0.2:  # side panels make a cross
        panels += [panels[-2] + (0, side * (size[1] + gaps[1])) for side in (-1, 1)]
    return panels


def _blanket(rng: np.random.Generator) -> list[np.ndarray]:
    columns, rows = int(rng.integers(2, 9)), int(rng.choice([1, 2, 2]))
    size = np.array([rng.uniform(2.5, 5.5) / columns, rng.uniform(0.8, 1.5) / rows])
    return _grid(columns, rows, size, np.array([0, rng.uniform(0.05, 0.22)]))


def _fan(rng: np.random.Generator) -> list[np.ndarray]:
    radius = rng.uniform(0.7, 1.3)
    rim = solids.polygon(10, radius)
    gores = zip(rim, np.roll(rim, 1, axis=0), strict=True)
    return [np.array([(0, 0), *gore]) + np.array([rim[:, 0].max(), 0]) for gore in gores]


def _petal(rng: np.random.Generator) -> list[np.ndarray]:
    length, half, tip = rng.uniform(1.0, 2.6), rng.uniform(0.35, 0.6), rng.choice([1, 1, 0.5])
    side = [(0, -half), (0.75 * length, -half), (length, -tip * half)]
    return [np.array([*side, *((x, -y) for x, y in reversed(side))])]


OUTLINES = {'rigid': _rigid, 'blanket': _blanket, 'fan': _fan, 'petal': _petal}
