"""Two processes on loopback."""

import json
import os
import subprocess
import sys

import pytest
import torch

from mmorbit.cli import main

DIARY = """
import atexit, json, os
from pathlib import Path
from types import SimpleNamespace
from mmorbit.engine import budget
from mmorbit.engine import loop
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

@atexit.register
def note_threads():
    names = [path.read_text() for path in Path('/proc/self/task').glob('*/comm')]
    Path(f'threads{os.environ["RANK"]}.txt').write_text(''.join(names))

@HOOKS.register_module()
class Diary(Hook):
    rates = []

    def before_train(self, runner):  # a step takes 5 seconds on one clock, and 15 on the other
        clock = SimpleNamespace(monotonic=lambda: len(self.rates) * (5 + 10 * runner.rank))
        budget.time = loop.time = clock
        runner.train_loop.budget.__init__(runner.train_loop.budget.minutes)

    def after_train_iter(self, runner, *arguments, **more):
        self.rates.append(runner.optim_wrapper.get_lr()['lr'][0])

    def after_train(self, runner):
        total = sum(weight.sum().item() for weight in runner.model.parameters())
        Path(f'rank{runner.rank}.json').write_text(json.dumps([self.rates, total]))
"""


@pytest.fixture
def torchrun(root, tmp_path):
    (tmp_path / 'diary.py').write_text(DIARY)

    def run(tool, *arguments):
        launch = ['-m', 'torch.distributed.run', '--nproc-per-node=2', '--rdzv-backend=c10d']
        launch += ['--rdzv-endpoint=127.0.0.1:0', '--local-addr=127.0.0.1']
        command = [sys.executable, *launch, root / f'tools/{tool}.py', *arguments]
        own = dict(PYTHONPATH='.', MMORBIT_CACHE='cache', CUDA_VISIBLE_DEVICES='')
        own |= dict(GLOO_SOCKET_IFNAME='lo' if sys.platform == 'linux' else 'lo0')
        result = subprocess.run(
            [*map(str, command), '--launcher', 'pytorch', '--work-dir', 'run'],
            **dict(cwd=tmp_path, env=os.environ | own, capture_output=True, text=True, timeout=600),
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def agreed_rates(torchrun, config, folder, *options):
    watched = f"_base_ = {str(config)!r}\ncustom_imports = dict(imports=['diary'])"
    (folder / 'watched.py').write_text(watched)
    diary = 'default_hooks.diary.type=Diary'
    output = torchrun('train', 'watched.py', '--cfg-options', diary, *options)
    assert output.count('Best model') == 1
    first, second = (json.loads((folder / f'rank{rank}.json').read_bytes()) for rank in (0, 1))
    assert first == second
    for rank in (0, 1):  # a thread that outlives Python aborts its process, now and then
        assert 'gloo' not in (folder / f'threads{rank}.txt').read_text()
    return first[0]


def test_they_halve_the_rate_stop_early_and_score_as_one(torchrun, tiny_config, tmp_path):
    never_better = ['param_scheduler.0.threshold=0.9', 'custom_hooks.0.min_delta=1000']
    impatient = ['param_scheduler.0.patience=0', 'custom_hooks.0.patience=3']
    options = [
        'train_cfg.max_epochs=50',
        'train_dataloader.batch_size=3',
        *never_better,
        *impatient,
    ]
    rates = agreed_rates(torchrun, tiny_config, tmp_path, *options)
    assert rates == pytest.approx([4e-4] * 4 + [2e-4] * 2 + [1e-4] * 2)
    assert len([path for path in (tmp_path / 'cache').iterdir() if path.is_dir()]) == 1

    torchrun('test', tiny_config, '--split', 'train')
    alone = ['test', tiny_config, str(tmp_path / 'run'), '--split', 'train']
    assert main([*alone, '--work-dir', str(tmp_path / 'alone')]) == 0
    together, alone = (
        json.loads((tmp_path / run / 'metrics.json').read_bytes()) for run in ('run', 'alone')
    )
    assert (
        together['VOC_AP50'] == pytest.approx(alone['VOC_AP50'], abs=0.01) and alone['VOC_AP50'] > 0
    )


def test_they_follow_one_clock(torchrun, root, tmp_path):
    data = [f'{split}_dataloader.dataset.train_images=16' for split in ('train', 'val')]
    data += [f'{split}_dataloader.dataset.test_images=4' for split in ('train', 'val')]
    config = root / 'tests/tiny_sar_fast_config.py'
    rates = agreed_rates(torchrun, config, tmp_path, *data, 'train_cfg.max_minutes=1')
    assert torch.load(tmp_path / 'run/last.pth')['meta']['iter'] == len(rates)
    assert 8 < len(rates) < 12 and rates[-1] < max(rates) / 2


def test_they_fine_tune_one_part(torchrun, tiny_config, tiny_run, tmp_path):
    options = ['FineTuneHook.only=bbox_head', '--from', tiny_run]
    assert len(agreed_rates(torchrun, tiny_config, tmp_path, *options)) > 1


def test_a_process_survives_meeting_yapfs_cache_half_written():
    import yapf  # noqa: F401  # so that there is a cache to read

    program = """
import pickle, sys
from mmorbit.cli import main

def empty_once(file, load=pickle.load):
    pickle.load = load
    print('half written:', file.name, file=sys.stderr)
    raise EOFError

pickle.load = empty_once
sys.exit(main(['config', 'ssd_resnet_go']))
"""
    result = subprocess.run([sys.executable, '-c', program], capture_output=True, text=True)
    assert result.returncode == 0 and 'SSDResNet' in result.stdout, result.stderr
    assert 'Grammar' in result.stderr


def test_the_launcher_needs_torchrun(tiny_config, tmp_path, error_line):
    line = error_line('train', tiny_config, '--launcher', 'pytorch', '--work-dir', tmp_path)
    assert 'needs torchrun' in line
