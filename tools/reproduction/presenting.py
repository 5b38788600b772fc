"""A plan's rows as a Markdown table and a chart, beside the paper's figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from reproduction.plans import DATASETS, Plan
from reproduction.running import Row

HEADINGS = ('mAP', 'GO', "GO's cylinders", 'The paper, GO', 'MSTAR', 'The paper, MSTAR')


def present(plan: Plan, rows: list[Row], stem: Path) -> None:
    figure, lines = Figure((10, 1 + 0.5 * len(plan.entries)), layout='constrained'), []
    panels = figure.subplots(1, len(DATASETS), sharey=True)
    for place, entry in enumerate(plan.entries):
        line = [entry.title]
        for data, paper, panel in zip(DATASETS, entry.paper, panels, strict=True):
            runs = [row for row in rows if (row['title'], row['data']) == (entry.title, data)]
            line.append(_spread(scores := [run['mAP'] for run in runs]))
            if data == 'GO':
                line.append(_spread([run['classes']['cylinder'] for run in runs]))
            line.append(f'{paper:.2f}' if paper else '')
            panel.plot(scores, [place] * len(scores), 'oC0', label='a run')
            if paper:
                panel.plot([paper], [place], 'xC1', label='the paper')
            panel.set(title=data, xlabel='mAP')
        lines.append(line)
    panels[0].set_yticks(range(len(lines)), [line[0] for line in lines])
    panels[0].invert_yaxis()
    marks = {line.get_label(): line for line in panels[0].lines}
    figure.legend(handles=marks.values(), loc='outside lower center', ncols=2)
    for panel in panels[1:]:
        if not any(len(line.get_xydata()) for line in panel.lines):
            panel.remove()
    figure.savefig(stem.with_suffix('.png'))
    filled = [column for column in zip(HEADINGS, *lines, strict=True) if any(column[1:])]
    headings, *cells = zip(*filled, strict=True)
    write_table(stem.with_suffix('.md'), headings, cells)


def write_table(path: Path, headings: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    table = [headings, ['---'] * len(headings), *lines]
    text = ''.join(f'| {" | ".join(map(str, line))} |\n' for line in table)
    path.write_text(text, encoding='utf-8')


def _spread(scores: list[float]) -> str:
    if len(scores) < 2:
        return f'{scores[0]:.2f}' if scores else 'not run'
    return f'{np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f} ({len(scores)} seeds)'
