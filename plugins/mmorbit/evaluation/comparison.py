"""Finished runs side by side. Their files are only read, since they may be someone else's."""

import ast
import math
import os
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmorbit.data.files import read_json
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation import CONFIG, METRICS, RECORD
from mmorbit.evaluation.report import SCORE_CURVES
from mmorbit.evaluation.tables import printable

NOT_OF_THE_METHOD = ('work_dir', 'experiment_name', 'visualizer', 'resume')
CURVES = ('training loss', 'validation loss', *SCORE_CURVES)
PRECISION = 'precision'
COSTS = ('parameters_M', 'GMACs', 'milliseconds')
USUAL = re.compile(r'AP(75|_small|_medium|_large)|AR100|(.*/)?(rotated_|mask_)?AP(50)?')
REPEAT_SUFFIX = re.compile(r'[\W_]*(seed|fold)?[\W_]*\d+$')
Row = dict[str, Any]


class Run:
    """Runs of one `method` are repeats, and `draw` tells their seed and fold."""

    split: str
    scores: dict[str, float]

    def __init__(self, folder: Path) -> None:
        self.folder, self.method, self.draw, self.is_fold = folder, str(folder), '', False
        try:
            metrics = read_json(folder / METRICS) if (folder / METRICS).exists() else {}
            record = read_json(folder / RECORD) if (folder / RECORD).exists() else {}
            best, history = record.get('best') or {}, record.get('history', [])
            self.tested = metrics and (str(metrics['split']), _flat(metrics))
            self.validated = best and ('val', _validation_scores(best))
            self.curves = {
                name: {
                    '': [(float(row['step']), float(row[name])) for row in history if name in row]
                }
                for name in CURVES
            }
            self.curves[PRECISION] = {
                name: [(float(x), float(y)) for x, y in zip(*line, strict=True)]
                for name, line in best.get('curves', {}).items()
            }
            if (folder / CONFIG).exists():
                self._read_config()
        except (ValueError, TypeError, LookupError, AttributeError, SyntaxError) as error:
            raise MMOrbitError(
                f'{folder} has a damaged {METRICS}, {RECORD} or {CONFIG} ({error!r}).'
            ) from None
        if not (self.tested or self.validated):
            raise MMOrbitError(f'{folder} holds no scores. Name a folder of train, test or score.')

    def _read_config(self) -> None:
        settings = {
            ast.unparse(line.targets[0]): ast.unparse(line.value)
            for line in ast.parse((self.folder / CONFIG).read_bytes()).body
            if isinstance(line, ast.Assign)
        }
        self.draw = settings.pop('randomness', '') + settings.get('test_dataloader', '')
        self.is_fold = 'cross_validation' in settings
        kept = sorted(one for one in settings.items() if one[0] not in NOT_OF_THE_METHOD)
        self.method = settings.get('cross_validation') or repr(kept)


def _flat(metrics: dict[str, Any]) -> dict[str, float]:
    """A class's score is `AP50/ship`, and a subset's `inshore/AP50`."""
    flat = dict(metrics)
    for name, part in metrics.get('per_class', {}).items():
        flat |= {f'{key}/{name}': part[key] for key in part}
    for name, part in metrics.get('subsets', {}).items():
        flat |= {f'{name}/{key}': part[key] for key in part}
    return {
        key: float(value)
        for key, value in flat.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }


def _validation_scores(card: dict[str, Any]) -> dict[str, float]:
    scores = {'mask_' * card['of_masks'] + key: value for key, value in card['scores'].items()}
    return _flat({'images': card['images'], **scores})


def grouped(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """The repeats of each method, by name. Each run gets its `split` and `scores`.

    Runs are scored alike if they can be: by their tests, or failing that by their validation.
    """
    by_validation = all(run.validated for run in runs) and not all(run.tested for run in runs)
    groups, seen = defaultdict(list), Counter[tuple[str, str]]()
    for run in runs:
        run.split, run.scores = run.validated if by_validation else run.tested or run.validated
        seen[run.method, run.draw] += 1  # with the same seed too, something else was changed
        size = None if run.is_fold else run.scores.get('images')
        groups[run.method, seen[run.method, run.draw], run.split, size].append(run)
    top = os.path.commonpath([run.folder.parent for run in runs])
    paths = [[run.folder.relative_to(top).as_posix() for run in some] for some in groups.values()]
    stems = [{REPEAT_SUFFIX.sub('', path) for path in some} for some in paths]
    shared = [
        min(its) if some[1:] and len(its) == 1 else ''
        for its, some in zip(stems, paths, strict=True)
    ]
    return {
        name if name and shared.count(name) == 1 else ', '.join(its): some
        for name, its, some in zip(shared, paths, groups.values(), strict=True)
    }


def row_of(name: str, runs: Sequence[Run]) -> Row:
    """The mean of each score that all have, and for several the sample's standard deviation."""
    row: Row = {'run': name, 'runs': len(runs), 'split': runs[0].split}
    for key in runs[0].scores:
        if all(key in run.scores for run in runs):
            row[key] = statistics.fmean(values := [run.scores[key] for run in runs])
            if runs[1:] and key != 'images':
                row[f'{key}_std'] = statistics.stdev(values)
    return row


def columns_of(rows: Sequence[Row], wanted: Sequence[str]) -> list[str]:
    known = list(dict.fromkeys(key for row in rows for key in row))
    if unknown := [key for key in wanted if key not in known]:
        raise MMOrbitError(f'No run has {unknown[0]}. Choose from: {printable(", ".join(known))}.')
    usual = [key for key in known if USUAL.fullmatch(key) or key in COSTS]
    first = [key for key in ('run', 'runs', 'split', 'images') if key in known]
    return list(dict.fromkeys([*first, *(wanted or usual)]))


def table_of(rows: Sequence[Row], columns: Sequence[str]) -> list[list[str]]:
    def cell(row: Row, key: str) -> str:
        if isinstance(value := row.get(key, ''), str):
            return value
        digits = 0 if key.endswith(('runs', 'images')) else 2
        spread = f' ± {row[f"{key}_std"]:.{digits}f}' if f'{key}_std' in row else ''
        return f'{value:.{digits}f}{spread}'

    return [list(columns), *([cell(row, key) for key in columns] for row in rows)]


def overlaid(groups: dict[str, list[Run]]) -> dict[str, bytes]:
    """An SVG chart of each curve, empty if no run has it. A method's repeats share a colour."""
    from mmorbit.evaluation.report import charts  # matplotlib is slow to import

    drawn = {}
    for curve in (*CURVES, PRECISION):
        lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for name, run in ((name, run) for name, some in groups.items() for run in some):
            for label, points in run.curves[curve].items():
                if points:
                    title = f'{name}: {label}' if len(run.curves[curve]) > 1 else name
                    lines[printable(title)] += [*points, (math.nan, math.nan)]
        across, style = ('recall', '-') if curve == PRECISION else ('training step', '.-')
        up = curve if 'loss' in curve else f'validation {curve}'
        pairs = {name: list(zip(*points, strict=True)) for name, points in lines.items()}
        drawn[curve] = charts.svg_of(pairs, style, xlabel=across, ylabel=up) if pairs else b''
    return drawn
