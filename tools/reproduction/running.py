"""Trains and tests a plan's entries, and keeps a row for each."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmorbit.errors import MMOrbitError
from mmorbit.storage import write_json
from reproduction.plans import DATASETS, Entry, Plan

Row = dict[str, Any]


def run_plan(plan: Plan, options: argparse.Namespace, file: Path) -> Iterator[list[Row]]:
    """All rows so far, at the start and after each run. Only runs that `file` lacks are made.

    Processes that have the same work folder share the runs out.
    """
    budget = {'minutes': options.minutes if plan.timed else None, 'options': options.cfg_options}
    (folder := options.work_dir / file.stem).mkdir(parents=True, exist_ok=True)
    yield _rows_in(file, budget)
    seeds, datasets = range(1 if plan.timed else options.seeds), DATASETS[: 1 + bool(options.mstar)]
    for seed, data, entry in product(seeds, datasets, plan.entries):
        run = {'title': entry.title, 'data': data, 'seed': seed}
        work = folder / f'{Path(entry.config).stem}_{data}_{seed}'
        with suppress(Timeout), FileLock(f'{work}.lock', timeout=0):
            if any(run.items() <= row.items() for row in _rows_in(file, budget)):
                continue
            run |= _train_and_test(plan, entry, data, seed, work, options)
            with FileLock(folder / 'rows.lock'):
                rows = [*_rows_in(file, budget), run]
                write_json(file, {'budget': budget, 'rows': rows})
                yield rows


def _rows_in(file: Path, budget: dict[str, Any]) -> list[Row]:
    if not file.exists():
        return []
    kept = json.loads(file.read_bytes())
    if kept['budget'] != budget:
        raise MMOrbitError(
            f'{file} is of runs with {kept["budget"]}. Repeat that, or change --out.'
        )
    return kept['rows']


def _train_and_test(
    plan: Plan, entry: Entry, data: str, seed: int, work: Path, options: argparse.Namespace
) -> Row:
    config, shared = entry.config, ['--work-dir', work]
    settings = [f'randomness.seed={seed}', *options.cfg_options]
    if data == 'MSTAR':
        config = entry.mstar_config or config
        shared += ['--data', options.mstar]
    if count := plan.per_class[DATASETS.index(data)]:
        settings += [
            f'train_dataloader.dataset.{one}' for one in (f'per_class={count}', f'draw={seed}')
        ]
    shared += ['--cfg-options', *settings]
    # A timed run starts afresh, since a resumed one would get its minutes twice.
    length = f'--max-minutes={options.minutes}' if plan.timed else '--resume'
    _mmorbit('train', config, length, *shared)
    _mmorbit('test', config, work / 'best.pth', *shared)
    metrics, record = (
        json.loads((work / name).read_bytes()) for name in ('metrics.json', 'training.json')
    )
    return {
        'steps': record['history'][-1]['step'] if record['history'] else None,
        'mAP': round(metrics['VOC_AP50'], 2),
        'classes': {name: round(one['VOC_AP50'], 2) for name, one in metrics['per_class'].items()},
    }


def _mmorbit(*arguments: object) -> None:
    command = [sys.executable, '-m', 'mmorbit', *map(str, arguments)]
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise MMOrbitError(f'{" ".join(command[2:])} failed. The rows before it are kept.')
