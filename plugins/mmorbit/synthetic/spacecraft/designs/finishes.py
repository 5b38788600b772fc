"""Random materials: foil, paint, solar cells and the things that look like them."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from mmorbit.synthetic.spacecraft.craft import Material

SIDE = 256
FOILS = ((0.9, 0.55, 0.12), (0.85, 0.36, 0.06), (0.75, 0.75, 0.78), (0.7, 0.55, 0.25), (0.04,) * 3)
PAINTS = ((0.85,) * 3, (0.8, 0.77, 0.68), (0.5,) * 3, (0.25, 0.26, 0.29), (0.55, 0.6, 0.68))
BACKS = (*PAINTS, (0.03,) * 3, (0.08,) * 3, (0.35, 0.15, 0.04), (0.55, 0.38, 0.15))
# In sRGB: silicon blues, gallium arsenide's black and violet, and the copper of flexible blankets.
CELLS = (
    (25, 45, 130), (40, 80, 170), (20, 30, 80), (60, 100, 160), (22, 24, 36), (35, 40, 55),
    (55, 40, 105), (70, 85, 115), (25, 70, 100), (150, 90, 35), (85, 50, 35), (95, 130, 200),
)  # fmt: skip
GRID_LINES = ((200, 205, 215), (140, 145, 160), (15, 15, 20), (190, 150, 80), (90, 120, 180))


def foil(rng: np.random.Generator) -> Material:
    return Material(
        rng.choice(FOILS) * rng.uniform(0.85, 1.05, 3),
        _plating(rng) if rng.random() < 0.3 else None,
        metallic=rng.uniform(0.6, 1),
        roughness=rng.uniform(0.3, 0.55),
        crinkle=rng.uniform(0.08, 0.4),
    )


def paint(rng: np.random.Generator, plated: bool = False) -> Material:
    return Material(
        rng.choice(PAINTS) * rng.uniform(0.93, 1.05, 3),
        _plating(rng) if plated else None,
        metallic=rng.choice([0, 0, 0.7]),
        roughness=rng.uniform(0.35, 0.8),
    )


def hull(rng: np.random.Generator) -> Material:
    return foil(rng) if rng.random() < 0.55 else paint(rng, plated=rng.random() < 0.8)


def cells(rng: np.random.Generator) -> Material:
    """Rows of cells that differ a little, between lines, inside a frame."""
    colour = rng.choice(CELLS) * rng.uniform(0.85, 1.15, 3)
    counts = np.exp(rng.uniform(np.log(2), np.log(22), 2)).round().astype(int)
    shades = rng.normal(1, rng.uniform(0.01, 0.14), counts.tolist())
    places = np.outer(counts, np.arange(SIDE) + 0.5) / SIDE
    pixels = shades[np.ix_(*places.astype(int))][..., None] * colour
    on_line = abs(places - places.round()) < counts[:, None] * rng.uniform(0.5, 2.5, (2, 1)) / SIDE
    lines = on_line[0][:, None] | on_line[1]
    pixels[lines] += (rng.choice(GRID_LINES) - pixels[lines]) * rng.uniform(0.15, 1)
    texture = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    border = tuple(rng.choice(GRID_LINES).tolist())
    ImageDraw.Draw(texture).rectangle(
        (0, 0, SIDE - 1, SIDE - 1), None, border, int(rng.integers(9))
    )
    return Material(texture=texture, metallic=rng.uniform(0, 0.5), roughness=rng.uniform(0.2, 0.5))


def any_hull(rng: np.random.Generator) -> Material:
    """Also in any colour, crowded with detail, or covered in cells."""
    kind = rng.choice(['usual', 'coloured', 'crowded', 'cells'], p=[0.5, 0.12, 0.3, 0.08])
    finish = any_cells(rng) if kind == 'cells' else hull(rng)
    if kind == 'coloured':
        return replace(finish, colour=rng.uniform(0.15, 0.95, 3) ** 2)
    return replace(finish, texture=_crowded(rng)) if kind == 'crowded' else finish


def any_cells(rng: np.random.Generator) -> Material:
    """Also paler or darker, as they mirror the sky, or too fine to tell apart."""
    finish = tiles(rng) if rng.random() < 0.1 else cells(rng)
    pixels = np.asarray(finish.texture, float)
    if rng.random() < 0.25:
        pixels += rng.uniform(0.6, 0.95) * (pixels.mean(axis=(0, 1)) - pixels)
    if rng.random() < 0.4:
        sheen = rng.choice([0, 0, 120, 220]) * rng.uniform((0.7, 0.75, 0.85), 1)
        pixels += rng.uniform(0.2, 0.7) * (sheen - pixels)
    return replace(finish, texture=Image.fromarray(pixels.astype(np.uint8)))


def tiles(rng: np.random.Generator) -> Material:
    """A few large cells with cut corners, on a circuit board."""
    cell = np.array(CELLS[rng.choice([2, 4, 5, 6])]) * rng.uniform(0.4, 1.3)
    board = rng.choice([*GRID_LINES, (235, 235, 235), (30, 30, 35)])
    return Material(texture=_dotted(board, cell, rng.uniform(0.03, 0.1), rng), roughness=0.3)


def patches(rng: np.random.Generator) -> Material:
    """A flat antenna's pale face, with its rows of radiators."""
    face = 255 * np.sqrt(rng.choice([*PAINTS[:3], FOILS[2], FOILS[3]]))
    return Material(texture=_dotted(face, face * rng.uniform(0.6, 1, 3), 0.28, rng))


def _dotted(
    ground: np.ndarray, dot: np.ndarray, margin: float, rng: np.random.Generator
) -> Image.Image:
    """Rows of rounded squares, with a `margin` that is a share of their pitch."""
    x, y = abs(np.outer(rng.integers(1, 8, 2), np.arange(SIDE) + 0.5) / SIDE % 1 - 0.5)
    inside = x[:, None] ** 6 + y**6 < (0.5 - margin) ** 6
    return Image.fromarray(np.where(inside[..., None], dot, ground).astype(np.uint8))


def _crowded(rng: np.random.Generator) -> Image.Image:
    texture = _plating(rng)
    pen = ImageDraw.Draw(texture)
    for _ in range(rng.integers(30, 200)):
        corner, size = rng.uniform(0, SIDE, 2), 10 ** rng.uniform(0.3, 1.7, 2)
        shade = tuple((255 * rng.random() * rng.uniform(0.75, 1, 3)).astype(int))
        (pen.line, pen.rectangle, pen.ellipse)[rng.integers(3)]((*corner, *corner + size), shade)
    return texture


def wing_back(rng: np.random.Generator) -> Material:
    texture = Image.new('L', (SIDE, SIDE), 255)
    pen, shade = ImageDraw.Draw(texture), int(rng.integers(120, 255))
    pen.rectangle((0, 0, SIDE - 1, SIDE - 1), None, shade, int(rng.integers(2, 9)))
    for place in np.linspace(0, SIDE, rng.integers(2, 6))[1:-1]:  # harness and stiffeners
        pen.line((0, place, SIDE, place), shade, 3)
    return Material(rng.choice(BACKS), texture, roughness=rng.uniform(0.4, 0.8))


def radiator(rng: np.random.Generator) -> Material:
    """White or mirrored, with close heat pipes."""
    pipes = np.sin(np.linspace(0, 2 * np.pi * rng.integers(6, 16), SIDE)) > 0.6
    stripes = np.tile(255 - pipes * rng.integers(40, 110), (SIDE, 1)).astype(np.uint8)
    return Material((0.85, 0.87, 0.9), Image.fromarray(stripes), rng.choice([0, 0.9]), 0.3)


def reflector(rng: np.random.Generator) -> Material:
    colour = rng.choice([*[(0.85,) * 3] * 4, (0.5,) * 3, (0.12,) * 3, (0.8, 0.55, 0.2)])
    ribs = np.arange(SIDE) % (SIDE // rng.choice([4, 8])) < 3
    shades = np.tile(255 - ribs * rng.choice([0, 0, 90]), (SIDE, 1)).astype(np.uint8)
    return Material(colour, Image.fromarray(shades), rng.choice([0, 0, 0.6]), rng.uniform(0.4, 0.8))


def _plating(rng: np.random.Generator) -> Image.Image:
    """Hatches, seams and markings."""
    texture = Image.new('RGB', (SIDE, SIDE), 'white')
    pen = ImageDraw.Draw(texture)
    for _ in range(rng.integers(4, 30)):
        corner, size = rng.uniform(-20, SIDE, 2), 10 ** rng.uniform(0.8, 2.1, 2)
        shade = 255 - 220 * rng.random() ** 3 * rng.uniform(0.85, 1, 3)
        draw = pen.ellipse if rng.random() < 0.15 else pen.rectangle
        draw((*corner, *corner + size), tuple(shade.astype(int)), (150,) * 3, int(rng.integers(3)))
    for place in rng.uniform(0, SIDE, rng.integers(7)):
        pen.line((0, place, SIDE, place), (140,) * 3, 2)
    return texture
