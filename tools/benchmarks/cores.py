"""Times sar_fast's training steps, loading included, on one core and on two. For Linux."""

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np

WARM_UP_STEPS = 80  # by then most images are in memory


def seconds_a_step(cores: int, data: str, steps: int) -> float:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ['OMP_NUM_THREADS'] = str(cores)
    from mmdet.registry import HOOKS
    from train_step import Recorder

    import mmorbit

    recorder, total = Recorder(), WARM_UP_STEPS + steps
    HOOKS.register_module('Recorder', module=lambda: recorder)
    options = {'train_dataloader.sampler.samples': 3 * total, 'train_cfg.val_begin': 2}
    timed = options | {'custom_hooks': [{'type': 'Recorder'}]}
    with tempfile.TemporaryDirectory() as folder:
        mmorbit.train('sar_fast', data=data, work_dir=folder, epochs=1, cfg_options=timed)
    return float(np.diff(recorder.ends)[WARM_UP_STEPS:].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data')
    parser.add_argument('--steps', type=int, default=60)
    options = parser.parse_args()

    seconds = []
    for cores in (1, 2):
        with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as pool:
            job = pool.submit(seconds_a_step, cores, options.data, options.steps)
            seconds.append(job.result())
    one, two = seconds
    print(f'One core takes {one:.3f} s a step, and two {two:.3f}: {one / two:.2f}x')


if __name__ == '__main__':
    main()
