"""A progress bar in place of mmengine's log lines."""

import time
from datetime import timedelta
from typing import Any

from mmdet.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from mmorbit.engine.loop import follows_metrics, schedulers_of

SHOWN = ('val_loss', 'score/AP50', 'score/AP', 'score/mask_AP', 'score/F1')


@HOOKS.register_module()
class ProgressHook(Hook):
    """A line for each validation and, on a terminal, a live bar."""

    priority = 55  # after IterTimerHook, whose eta knows no time limit, and before LoggerHook

    def __init__(self) -> None:
        self.bar = Progress(
            TextColumn('{task.description}', markup=False),
            BarColumn(),
            TextColumn('{task.fields[note]}'),
            console=Console(quiet=not is_main_process(), highlight=False, soft_wrap=True),
            transient=True,
            refresh_per_second=2,
        )
        self.task = self.bar.add_task('starting', total=1, note='')

    def before_run(self, runner: Runner) -> None:
        self.started = time.monotonic()
        if self.bar.console.is_terminal:
            self.bar.start()

    def after_run(self, runner: Runner) -> None:
        self.close()

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def before_train(self, runner: Runner) -> None:
        self.started, self.first = time.monotonic(), self._position(runner)
        # A plateau schedule has no known end, only a latest one.
        self.bound = 'at most ' if any(map(follows_metrics, schedulers_of(runner))) else ''

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        elapsed, done = time.monotonic() - self.started, self._position(runner) + 1
        left = elapsed * max(runner.max_iters - done, 0) / (done - self.first)
        if budget := getattr(runner.train_loop, 'budget', None):
            left = min(left, budget.seconds_left())
        runner.message_hub.update_info('eta', max(left, 0))
        self.epoch, self.left = runner.epoch + 1, f'{self.bound}{_clock(left)} left'
        self.bar.update(
            self.task,
            description=f'epoch {self.epoch}, step {batch_idx + 1}/{len(runner.train_dataloader)}',
            completed=elapsed / (elapsed + left),
            note=f'loss {outputs["loss"].item():.3f}, {self.left}',
        )

    def before_val(self, runner: Runner) -> None:
        self.bar.update(self.task, description='validating')

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        shown = [key for key in SHOWN if key in metrics]
        scores = [f'{key.split("/")[-1]} {metrics[key]:.3f}' for key in shown or list(metrics)[:2]]
        rate = next(iter(runner.optim_wrapper.get_lr().values()))[0]
        line = f'epoch {self.epoch}: {", ".join(scores)}, rate {rate:.1e}, {self.left}'
        self.bar.console.print(line, markup=False)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        share = (batch_idx + 1) / len(runner.test_dataloader)
        left = (time.monotonic() - self.started) * (1 - share) / share
        self.bar.update(
            self.task, description='testing', completed=share, note=f'{_clock(left)} left'
        )

    @staticmethod
    def _position(runner: Runner) -> float:
        return getattr(runner.train_loop, 'position', runner.iter)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))
