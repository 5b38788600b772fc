"""Dishes, and the other things on a bus, some of which look like them. Each stands on z."""

import numpy as np

from mmorbit.synthetic.spacecraft.craft import Material, Piece
from mmorbit.synthetic.spacecraft.designs import finishes, solids

SOOT = Material((0.02, 0.02, 0.025), roughness=0.3)


def dish(radius: float, rng: np.random.Generator) -> list[Piece]:
    """A paraboloid with its vertex at the origin and, mostly, a feed at its focus."""
    finish, strut = finishes.reflector(rng), finishes.paint(rng)
    depth, rings = radius * rng.uniform(0.2, 0.5), np.linspace(0, 1, 7)
    pieces = [solids.lathe(np.column_stack([radius * rings, depth * rings**2]), finish)]
    if rng.random() < 0.8:
        focus = (0, 0, min(radius**2 / (4 * depth), 0.9 * radius))
        legs = np.insert(
            solids.polygon(int(rng.integers(3, 5)), 0.85 * radius), 2, 0.72 * depth, axis=1
        )
        feet = legs if rng.random() < 0.65 else np.zeros((1, 3))
        pieces += [solids.rod(foot, focus, 0.06 * radius / len(feet), strut) for foot in feet]
        pieces.append(solids.drum(0.11 * radius, 0.1 * radius, strut).moved(solids.frame(focus)))
    return pieces


def nozzle(rng: np.random.Generator) -> list[Piece]:
    radius, steps = rng.uniform(0.12, 0.36), np.linspace(0, 1, 6)
    profile = radius * np.column_stack([0.25 + 0.75 * steps**0.65, rng.uniform(1.4, 2.4) * steps])
    return [solids.lathe(profile, Material((rng.uniform(0.05, 0.5),) * 3, None, 0.8, 0.4))]


def ring(radius: float, rng: np.random.Generator) -> list[Piece]:
    """A launch adapter or a docking port: a flanged collar, with guide petals or without."""
    height, finish = rng.uniform(0.08, 0.2), finishes.paint(rng)
    profile = np.array([(1, 0), (0.93, 0.8), (1.02, 0.8), (1.02, 1), (0.85, 1), (0.85, 0)])
    pieces = [solids.lathe(profile * (radius, height), finish)]
    if rng.random() < 0.4:
        petal = solids.sheet(radius * np.array([(0, -3), (4, -1), (4, 1), (0, 3)]) / 10, finish)
        for x, y in solids.polygon(3, 0.85 * radius):
            pieces.append(petal.moved(solids.frame((x, y, height), (x, y, radius), (0, 0, 1))))
    return pieces


def struts(finish: Material, rng: np.random.Generator) -> list[Piece]:
    """Pipes and brackets, as a crooked line near the wall."""
    joints = rng.uniform((-0.35, -0.35, 0), (0.35, 0.35, 0.25), (5, 3))
    joints[[0, -1], 2] = 0
    return [solids.rod(joints[step], joints[step + 1], 0.012, finish) for step in range(4)]


def radiator(rng: np.random.Generator) -> list[Piece]:
    width, length = rng.uniform(0.35, 0.8), rng.uniform(0.5, 1.2)
    panel = solids.box((width, 0.04, length), finishes.radiator(rng))
    return solids.placed(panel, solids.frame((0, 0, length / 2), x=rng.normal(size=3)))


def sunshade(rng: np.random.Generator) -> list[Piece]:
    outline = solids.polygon(int(rng.choice([4, 5, 6, 8])), rng.uniform(0.8, 1.4))
    finish = finishes.foil(rng)
    layers = range(rng.integers(1, 4))
    return [solids.sheet(outline * 0.93**layer, finish, 0.06 * layer) for layer in layers]


def telescope(rng: np.random.Generator) -> list[Piece]:
    radius, length, finish = rng.uniform(0.08, 0.28), rng.uniform(0.25, 0.8), finishes.hull(rng)
    pieces = [
        solids.lathe([(radius, -0.1), (radius, length)], finish),
        solids.drum(0.96 * radius, 0.85 * length, SOOT),
    ]
    if rng.random() < 0.4:
        door = solids.sheet(solids.polygon(12, radius), finish)
        pieces.append(door.moved(solids.frame((1.2 * radius, 0, length + radius), (1, 0, -0.2))))
    return pieces


def tank(rng: np.random.Generator) -> list[Piece]:
    radius = rng.uniform(0.1, 0.28)
    return [solids.ball(radius, finishes.hull(rng)).moved(solids.frame((0, 0, radius / 2)))]


def boom(rng: np.random.Generator) -> list[Piece]:
    """A pole or a truss, with an instrument at its end."""
    length, finish = rng.uniform(0.5, 2.2), finishes.paint(rng)
    feet = np.insert(solids.polygon(3, rng.choice([0, 0.07])), 2, 0, axis=1)
    up = np.array([0, 0, length])
    pieces = [solids.rod(foot, foot + up, 0.01, finish) for foot in feet]
    zigzag = [feet[step % 3] + up * step / 14 for step in range(15)]
    pieces += [solids.rod(zigzag[step], zigzag[step + 1], 0.006, finish) for step in range(14)]
    return pieces + solids.placed(solids.box(rng.uniform(0.04, 0.16, 3), finish), solids.frame(up))


def equipment(finish: Material, rng: np.random.Generator) -> list[Piece]:
    size = 10 ** rng.uniform(-1.1, -0.3, 3)
    if rng.random() < 0.3:
        return [solids.drum(size[0] / 2.5, size[1] / 1.5, finish)]
    return solids.box(size, finish)
