import subprocess
import sys

import pytest
import torch

from mmorbit.compat import workers

SCRIPT = """
import multiprocessing, os
from pathlib import Path
from mmengine import Config
from mmengine.runner import Runner
from mmdet.registry import TRANSFORMS

with open('starts', 'a') as file:  # and no `__main__` guard
    file.write('once')

@TRANSFORMS.register_module()
class Own:
    def __call__(self, results):
        Path(f'seen_by_{{type(multiprocessing.current_process()).__name__}}').touch()
        return results

config = Config.fromfile({config!r})
config.work_dir, config.train_dataloader.num_workers = 'run', 2
config.train_dataloader.persistent_workers = True
config.env_cfg.mp_cfg.mp_start_method = {method!r}
config.train_dataloader.dataset.pipeline.insert(1, dict(type='Own'))
Runner.from_cfg(config).train()
"""


@pytest.mark.parametrize('method', [None, 'spawn'])
def test_a_plain_script_trains_with_workers_as_without(tiny_config, tiny_run, tmp_path, method):
    (tmp_path / 'script.py').write_text(SCRIPT.format(config=tiny_config, method=method))
    result = subprocess.run([sys.executable, 'script.py'], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    assert (tmp_path / 'starts').read_text() == 'once'
    (seen,) = tmp_path.glob('seen_by_*')
    assert seen.name.endswith(('ForkServerProcess', 'SpawnProcess'))
    ours, alone = (
        torch.load(run / 'last.pth')['state_dict'] for run in (tmp_path / 'run', tiny_run)
    )
    torch.testing.assert_close(ours, alone, rtol=0, atol=0)


@pytest.mark.parametrize(
    ('cores', 'on_cpu', 'given', 'count'),
    [(2, True, {}, 0), (16, True, {}, 4), (8, False, {}, 7), (2, True, dict(num_workers=3), 3)],
)
def test_workers_suit_the_machine_unless_the_config_says(monkeypatch, cores, on_cpu, given, count):
    monkeypatch.setattr(workers, 'usable_cores', lambda: cores)
    monkeypatch.setattr(workers, 'preload_workers', lambda: None)
    loader = workers.with_workers(given, on_cpu)
    assert (loader['num_workers'], loader['persistent_workers']) == (count, count > 0)
