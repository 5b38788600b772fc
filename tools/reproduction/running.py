"""Trains and tests a plan's entries, and keeps a row for each."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from mmorbit.errors import MMOrbitError
from mmorbit.storage import write_json
from reproduction.plans import DATASETS, Plan

Row = dict[str, Any]


def run_plan(plan: Plan, options: argparse.Namespace, file: Path) -> Iterator[list[Row]]:
    """All rows so far, at the start and after each run. Only runs that `file` lacks are made."""
    budget = {'minutes': options.minutes if plan.timed else None, 'options': options.cfg_options}
    kept: Row = json.loads(file.read_bytes()) if file.exists() else {'budget': budget, 'rows': []}
    if kept['budget'] != budget:
        raise MMOrbitError(
            f'{file} is of runs with {kept["budget"]}. Repeat that, or change --out.'
        )
    yield kept['rows']
    seeds, datasets = range(1 if plan.timed else options.seeds), DATASETS[: 1 + bool(options.mstar)]
    for seed, data, entry in product(seeds, datasets, plan.entries):
        run = {'title': entry.title, 'data': data, 'seed': seed}
        if any(run.items() <= row.items() for row in kept['rows']):
            continue
        config = entry.mstar_config if data == 'MSTAR' and entry.mstar_config else entry.config
        work = options.work_dir / file.stem / f'{Path(config).stem}_{data}_{seed}'
        settings = [f'randomness.seed={seed}', *options.cfg_options]
        if data == 'MSTAR' and plan.mstar_chips:
            chips = {'per_class': plan.mstar_chips, 'draw': seed}
            settings += [f'train_dataloader.dataset.{key}={chips[key]}' for key in chips]
        shared = ['--work-dir', work, *(['--data', options.mstar] if data == 'MSTAR' else [])]
        shared += ['--cfg-options', *settings]
        # A timed run starts afresh, since a resumed one would get its minutes twice.
        _mmorbit(
            'train',
            config,
            f'--max-minutes={options.minutes}' if plan.timed else '--resume',
            *shared,
        )
        _mmorbit('test', config, work / 'best.pth', *shared)
        metrics, record = (
            json.loads((work / name).read_bytes()) for name in ('metrics.json', 'training.json')
        )
        by_class = {name: round(scores['mAP'], 2) for name, scores in metrics['per_class'].items()}
        steps = record['history'][-1]['step'] if record['history'] else None
        kept['rows'].append(
            run | {'steps': steps, 'mAP': round(metrics['mAP'], 2), 'classes': by_class}
        )
        write_json(file, kept)
        yield kept['rows']


def _mmorbit(*arguments: object) -> None:
    command = [sys.executable, '-m', 'mmorbit', *map(str, arguments)]
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise MMOrbitError(f'{" ".join(command[2:])} failed. The rows before it are kept.')
