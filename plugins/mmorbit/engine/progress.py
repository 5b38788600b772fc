"""A run's progress, in place of mmengine's log lines."""

import math
import time
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmorbit.engine.loop import follows_metrics, schedulers_of
from mmorbit.progress import Status, clock

SHOWN = (
    'val_loss',
    'score/AP50',
    'score/AP',
    'score/mask_AP',
    'score/F1',
    'score/rotated_AP50',
    'score/rotated_AP',
)


@HOOKS.register_module()
class ProgressHook(Hook):
    """The step, the loss and the time left, and a line for each validation."""

    priority = 55  # after IterTimerHook, whose eta knows no time limit, and before LoggerHook

    def __init__(self) -> None:
        self.status, self.left, self.epoch = Status(), '', 0

    def after_run(self, runner: Runner) -> None:
        self.status.close()

    def before_train(self, runner: Runner) -> None:
        self.first: float | None = None
        # A plateau schedule has no known end, only a latest one.
        self.bound = 'at most ' if any(map(follows_metrics, schedulers_of(runner))) else ''

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.epoch, share = runner.epoch + 1, 0.0
        note = f'loss {outputs["loss"].item():.3f}'
        if (left := self._seconds_left(runner)) is not None:
            runner.message_hub.update_info('eta', left)
            gone = time.monotonic() - self.started
            self.left, share = f', {self.bound}{clock(left)} left', gone / (gone + left + 1e-9)
        doing = f'epoch {self.epoch}, step {batch_idx + 1}/{len(runner.train_dataloader)}'
        self.status.show(doing, share, note + self.left)

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        shown = [key for key in SHOWN if key in metrics]
        scores = [f'{key.split("/")[-1]} {metrics[key]:.3f}' for key in shown or list(metrics)[:2]]
        rate = next(iter(runner.optim_wrapper.get_lr().values()))[0]
        self.status.say(f'epoch {self.epoch}: {", ".join(scores)}, rate {rate:.1e}{self.left}')

    def before_test(self, runner: Runner) -> None:
        self.started = time.monotonic()

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        share = (batch_idx + 1) / len(runner.test_dataloader)
        if (gone := time.monotonic() - self.started) > 1:
            self.status.show('testing', share, f'{clock(gone * (1 - share) / share)} left')

    def _seconds_left(self, runner: Runner) -> float | None:
        """By the pace since the first step, which also warms up and so tells nothing."""
        loop, now = runner.train_loop, time.monotonic()
        position = getattr(loop, 'position', runner.iter)
        limit = max(loop.budget.seconds_left(), 0) if hasattr(loop, 'budget') else math.inf
        if self.first is None:
            self.started, self.first = now, position
        if position == self.first or getattr(loop, 'stretched', False):
            return limit if limit < math.inf else None
        pace = (now - self.started) / (position - self.first)
        return min(pace * max(runner.max_iters - position - 1, 0), limit)
