"""Draws the training losses and validation scores of run folders in one picture."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

SCORES = ('mask AP', 'AP50')  # the first that a run has is drawn


def draw(runs: Sequence[Path], picture: Path) -> None:
    figure = Figure((9, 3), dpi=80, layout='constrained')
    losses, scores = figure.subplots(1, 2)
    for number, run in enumerate(runs):
        history = json.loads((run / 'training.json').read_bytes())['history']
        score = next(name for name in SCORES if name in history[-1])
        logs = sorted(run.glob('*/vis_data/scalars.json'))  # finer than the history's epochs
        logged = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
        steps, loss = (logged, 'loss') if logged else (history, 'training loss')
        lines = [(steps, loss, losses, '-'), (history, 'validation loss', losses, ':')]
        for rows, name, panel, style in [*lines, (history, score, scores, '.-')]:
            if points := [(row['step'], row[name]) for row in rows if name in row]:
                panel.plot(*zip(*points, strict=True), f'{style}C{number}', label=run.name)
        scores.set(xlabel='step', ylabel=f'validation {score}')
    losses.set(xlabel='step', ylabel='loss; dotted in validation', yscale='log')
    scores.legend()
    figure.savefig(picture)


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('runs', type=Path, nargs='+')
    parser.add_argument('--out', dest='picture', type=Path, required=True)
    draw(**vars(parser.parse_args()))
