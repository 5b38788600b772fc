"""A sheet and a list for writing a model's parts file, and for checking it."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mmorbit.ops.drawing import COLOURS
from mmorbit.output_folder import OutputFolder
from mmorbit.synthetic.spacecraft.craft import UNLABELLED, Craft, unit
from mmorbit.synthetic.spacecraft.optics.camera import Camera, axes_towards
from mmorbit.synthetic.spacecraft.optics.exposure import expose
from mmorbit.synthetic.spacecraft.optics.shading import Light
from mmorbit.synthetic.spacecraft.optics.tracing import Tracer

SIZE, FAR = 440, 1e4
SIDES = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0.8, 0.6))
PALETTE = to_rgba_array([colour for colour in COLOURS if colour != '#f5f5f5'])[:, :3]
BACKDROP = np.array([0.16, 0.19, 0.24])
MAX_LEGEND_ENTRIES = 24


def write_preview(craft: Craft, out: OutputFolder, path: Path) -> None:
    """The craft from eight sides with its parts coloured, and beside it the list of its names."""
    tracer = Tracer(craft)
    figure = Figure((16, 8.6), layout='constrained')
    for row, sign in zip(figure.subplots(2, len(SIDES)), (1, -1), strict=True):
        for axes, side in zip(row, SIDES, strict=True):
            _draw_view(axes, tracer, sign * unit(np.array(side, float)))
    if 0 < len(craft.labels) <= MAX_LEGEND_ENTRIES:
        patches = [Patch(color=PALETTE[n % len(PALETTE)]) for n in range(len(craft.labels))]
        names = [f'{number} {label}' for number, label in enumerate(craft.labels, 1)]
        for text in figure.legend(patches, names, loc='outside lower center', ncols=8).texts:
            text.set_parse_math(False)
    with out.writing(path) as scratch:
        figure.savefig(scratch, format='png')
    out.write(path.with_suffix('.txt'), _contents(craft).encode())


def _draw_view(axes: Axes, tracer: Tracer, side: np.ndarray) -> None:
    craft, towards = tracer.craft, axes_towards(-side, np.eye(3)[1 if abs(side[2]) == 1 else 2])
    seen = craft.corners.reshape(-1, 3) @ towards[:2].T
    low, high = seen.min(axis=0), seen.max(axis=0)
    scale = 0.95 * SIZE / (high - low).max()
    camera = Camera(towards, FAR, scale, (SIZE - scale * (low + high)) / 2, SIZE)
    light = Light(unit(side - 0.5 * towards[1] + 0.3 * towards[0]), side, np.full(3, 0.35))
    exposure = expose(tracer, camera, light)
    shown = exposure.light
    if craft.labels:  # gold foil would pass for a part
        shown = 0.6 * shown.mean(axis=2, keepdims=True)
    picture = shown.clip(0, 1) ** 0.45 + BACKDROP * (1 - exposure.covers[..., None])
    parts = exposure.parts(craft.parts)
    marked = parts != UNLABELLED
    picture[marked] = 0.4 * picture[marked] + 0.6 * PALETTE[(parts[marked] - 1) % len(PALETTE)]

    # The ticks read the model's own coordinates, whichever way its axes point on the page.
    names = abs(towards[:2]).argmax(axis=1)
    corners = (np.array([[0], [SIZE]]) - camera.centre) / scale * np.sign(towards[(0, 1), names])
    axes.imshow(picture.clip(0, 1), extent=(*corners[:, 0], *corners[::-1, 1]))
    if abs(side).max() == 1:
        title = f'from {"+" if side.sum() > 0 else "-"}{"xyz"[abs(side).argmax()]}'
        axes.set(title=title, xlabel='xyz'[names[0]], ylabel='xyz'[names[1]])
        axes.grid(alpha=0.25)
    else:
        axes.set(xticks=[], yticks=[])


def _contents(craft: Craft) -> str:
    members = defaultdict(list)
    for piece, names in enumerate(craft.piece_names):
        for name in dict.fromkeys(names):
            members[name].append(piece)
    sections = {
        'parts': [(f'{n} {name}', craft.parts == n) for n, name in enumerate(craft.labels, 1)],
        'materials': [
            (material.name, craft.material_numbers == number)
            for number, material in enumerate(craft.materials)
        ],
        'meshes': [(name, np.isin(craft.pieces, pieces)) for name, pieces in members.items()],
    }
    lines = []
    for title, entries in sections.items():
        lines.append(f'{title}:')
        for name, chosen in entries:
            points = craft.corners[chosen].reshape(-1, 3)
            spans = zip('xyz', points.min(axis=0), points.max(axis=0), strict=True)
            extent = ', '.join(f'{axis}: [{low:.3f}, {high:.3f}]' for axis, low, high in spans)
            lines.append(f'  {name}  ({chosen.sum()} triangles; {extent})')
    return '\n'.join(lines) + '\n'
