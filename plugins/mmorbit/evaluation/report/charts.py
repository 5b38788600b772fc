"""The report's charts, as SVG data addresses."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

Lines = Mapping[str, Sequence[Sequence[float]]]
MAX_LEGEND_ENTRIES = 20


def curves(history: list[dict[str, float]], names: Sequence[str], axis: str) -> str | None:
    lines = {
        name: list(zip(*points, strict=True))
        for name in names
        if (points := [(row['step'], row[name]) for row in history if name in row])
    }
    return _chart(lines, '.-', xlabel='training step', ylabel=axis, ylim=(0, None))


def precision_recall(lines: Lines) -> str | None:
    return _chart(lines, '-', xlabel='recall', ylabel='precision', xlim=(0, 1.01), ylim=(0, 1.02))


def _chart(lines: Lines, style: str, **axes_settings: Any) -> str | None:
    if not lines:
        return None
    drawn = svg_of(lines, style, **axes_settings)
    return 'data:image/svg+xml;base64,' + base64.b64encode(drawn).decode()


# Class names stay text: a $ starts no formula, and the browser's fonts draw every script.
@rc_context({'text.parse_math': False, 'svg.fonttype': 'none'})
def svg_of(lines: Lines, style: str, **axes_settings: Any) -> bytes:
    figure = Figure((5.2, 3.5), layout='constrained')
    axes = figure.subplots()
    drawn = [axes.plot(x, y, style)[0] for x, y in lines.values()]
    axes.set(**axes_settings)
    axes.grid(alpha=0.3)
    axes.spines[['top', 'right']].set_visible(False)
    if len(lines) <= MAX_LEGEND_ENTRIES:
        axes.legend(drawn, list(lines), fontsize='small')
    with warnings.catch_warnings():
        warnings.filterwarnings('ignore', 'Glyph')
        figure.savefig(buffer := io.BytesIO(), format='svg')
    return buffer.getvalue()
