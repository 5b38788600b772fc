"""Times whole training steps of one config through stock float32 mmdet and the tuned path.

Both sides get the same backbone weights and batches, each in a new process, since the allocator's
settings last for a process. Their new layers start differently: channels-last changes the order in
which random weights are filled in. A third run with another seed shows how far loss curves differ
by chance.
"""

import argparse
import multiprocessing
import tempfile
import time
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmorbit.autoconfig.loading import load_config
from mmorbit.engine.precision import native_precision
from mmorbit.engine.quiet_runner import QuietRunner

WARM_UP_STEPS = 3
STOCK = {
    'optim_wrapper.type': 'OptimWrapper',
    'train_dataloader.num_workers': 2,
    'env_cfg.mp_cfg.mp_start_method': 'fork',
    'train_cfg.type': 'EpochBasedTrainLoop',
    'default_hooks.param_scheduler.type': 'ParamSchedulerHook',
}


class Recorder(Hook):
    """Times from the end of one step to the end of the next, so waiting for data counts."""

    def __init__(self) -> None:
        self.ends: list[float] = []
        self.losses: list[float] = []

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.losses.append(outputs['loss'].item())
        self.ends.append(time.perf_counter())


def train(name: str, steps: int, settings: dict[str, Any], results: Any) -> None:
    multiprocessing.set_start_method(None, force=True)  # the loader's is mmengine's to choose
    with tempfile.TemporaryDirectory() as folder:
        config = load_config(name, settings, folder)
        config.train_dataloader.sampler.samples = steps * config.train_dataloader.batch_size
        config.train_cfg.update(max_epochs=1, val_begin=2)
        config.default_hooks.checkpoint = None
        if settings == STOCK:
            del config.default_hooks.tuned_path
        runner, recorder = QuietRunner.from_cfg(config), Recorder()
        runner.register_hook(recorder)
        runner.train()
    results.put((np.diff(recorder.ends)[WARM_UP_STEPS - 1 :], np.array(recorder.losses)))


def measure(name: str, steps: int, settings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    context = multiprocessing.get_context('spawn')
    results = context.SimpleQueue()
    process = context.Process(target=train, args=(name, steps, settings, results))
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)
    return results.get()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config', nargs='?', default='ssd_resnet_go_paper')
    parser.add_argument('--steps', type=int, default=20)
    options = parser.parse_args()

    sides: dict[str, dict[str, Any]] = {
        'stock': STOCK,
        'tuned': {},
        'tuned, other seed': {'randomness.seed': 1},
    }
    seconds, losses = {}, {}
    for side, settings in sides.items():
        seconds[side], losses[side] = measure(options.config, options.steps, settings)
        mean, low, high = seconds[side].mean(), seconds[side].min(), seconds[side].max()
        print(f'{side}: {mean:.3f} s a step ({low:.3f} to {high:.3f})')
        print('  losses:', *np.round(losses[side], 2), flush=True)
    ratio = seconds['stock'].mean() / seconds['tuned'].mean()
    print(f'Speed-up in {native_precision()}: {ratio:.2f}x')
    for side in ('tuned', 'tuned, other seed'):
        gap = np.mean(abs(losses[side] / losses['stock'] - 1))
        print(f'Mean loss difference from stock, {side}: {gap:.1%}')


if __name__ == '__main__':
    main()
