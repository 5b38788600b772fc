"""Training against the clock."""

import math
import time
from itertools import islice
from typing import Any

import torch
from mmdet.registry import HOOKS, LOOPS
from mmengine.device import get_device
from mmengine.dist import broadcast_object_list, get_rank
from mmengine.hooks import ParamSchedulerHook
from mmengine.runner import EpochBasedTrainLoop, Runner

from mmorbit.compat.checkpoints import RESUMED_PREFIX
from mmorbit.compat.workers import with_workers
from mmorbit.datasets import FixedLengthSampler
from mmorbit.engine.budget import TimeBudget
from mmorbit.engine.interrupt import deferred_interrupt
from mmorbit.engine.run_files import sole_use
from mmorbit.errors import MMOrbitError

POSITION = f'{RESUMED_PREFIX}position'


def schedulers_of(runner: Runner) -> list[Any]:
    schedulers = runner.param_schedulers or []
    groups = schedulers.values() if isinstance(schedulers, dict) else [schedulers]
    return [scheduler for group in groups for scheduler in group]


def follows_metrics(scheduler: Any) -> bool:
    return getattr(scheduler, 'need_val_args', False)


@LOOPS.register_module()
class BudgetedTrainLoop(EpochBasedTrainLoop):
    """`EpochBasedTrainLoop` that ends within `max_minutes` or at Ctrl-C, and resumes in mid-epoch.

    `position` is how far the schedule has come, in planned steps. It gains one a step, unless a
    decaying schedule has a time limit: then it follows the clock, and the run takes as many
    steps as fit. `PacedSchedulerHook` keeps the rate in line with it.

    A loader's config that has no `num_workers` gets as many as suit the machine.
    """

    _max_epochs: int

    def __init__(
        self, runner: Runner, dataloader: Any, max_minutes: float | None = None, **kwargs: Any
    ) -> None:
        self.budget = TimeBudget(max_minutes)  # first, since preparing the data takes time too
        if isinstance(dataloader, dict):
            dataloader = with_workers(dataloader, on_cpu=get_device() == 'cpu')
        super().__init__(runner, dataloader, **kwargs)
        self.position = 0.0
        self.cut_off = False  # stopped where no validation was due, so the counts must not see it
        self._paused_at, self._interrupted = 0.0, False

    def run(self) -> torch.nn.Module:
        runner, schedulers = self.runner, schedulers_of(self.runner)
        if self._iter:
            self.position = runner.message_hub.get_info(POSITION, float(self._iter))
        if isinstance(self.dataloader.sampler, FixedLengthSampler):
            self.dataloader.sampler.seed = runner.seed  # a resume restores it after the build
            self.dataloader.sampler.progress_at = self._progress_at
        if runner.val_loop is not None:
            images = len(runner.val_loop.dataloader.sampler)
            self.budget.validation_steps = images / self.dataloader.batch_sampler.batch_size
        self.stretched = bool(self.budget.minutes and schedulers) and not any(
            map(follows_metrics, schedulers)
        )
        self._validated_at = self._iter
        self._allow_another_epoch()
        with sole_use(runner.work_dir, 'training'), deferred_interrupt() as self._asked_to_stop:
            model = super().run()
        if self._interrupted:
            raise KeyboardInterrupt
        return model

    def run_epoch(self) -> None:
        if self._paused_at and self._validated_at == self._iter:
            self.budget.validation_seconds = time.monotonic() - self._paused_at
        self.runner.call_hook('before_train_epoch')
        self.runner.model.train()
        length = len(self.dataloader)
        self._batches = islice(enumerate(self.dataloader), self._iter % length, None)
        self._ahead: tuple[int, Any] | None = None
        while numbered := self.load_ahead():
            self._ahead = None
            self._interrupted, fits = _agreed(
                (self._asked_to_stop.is_set(), self.budget.fits_a_step())
            )
            if self._interrupted or self.position >= self._max_iters or not fits:
                self.stop_training = self.cut_off = True
                if self.stretched and not self._interrupted:
                    self._move_to(self._max_iters)
                return
            self.run_iter(*numbered)
        self.runner.call_hook('after_train_epoch')
        self._epoch += 1
        self._allow_another_epoch()
        self._paused_at = time.monotonic()

    def load_ahead(self) -> tuple[int, Any] | None:
        """The epoch's next batch and its number. A hook may ask for it during the step before."""
        self._ahead = self._ahead or next(self._batches, None)
        return self._ahead

    def run_iter(self, idx: int, data_batch: Any) -> None:
        torch.manual_seed(hash((self.runner.seed, get_rank(), self._iter)))
        started = time.monotonic()
        super().run_iter(idx, data_batch)
        share = self.budget.record_step(time.monotonic() - started)
        advance = _agreed((self._max_iters - self.position) * share) if self.stretched else 1.0
        self._move_to(self.position + advance)

    def _progress_at(self, epochs: float) -> float:
        """Samples are drawn ahead of the steps, so `position` would differ after a resume."""
        return (
            self.position if self.stretched else epochs * len(self.dataloader)
        ) / self._max_iters

    def _move_to(self, position: float) -> None:
        before, self.position = self.position, position
        self.runner.message_hub.update_info(POSITION, position)
        self.runner.call_hook('after_schedule_moves', before=before, after=position)

    def _allow_another_epoch(self) -> None:
        if self.position < self._max_iters:
            self._max_epochs = max(self._max_epochs, self._epoch + 1)

    def _decide_current_val_interval(self) -> None:
        super()._decide_current_val_interval()
        if self.cut_off:
            due = self._iter > self._validated_at and not self._interrupted
            wanted = due and _agreed(self.budget.fits_a_validation())
            self.val_begin, self.val_interval = 0 if wanted else math.inf, 1
        elif self._epoch >= self.val_begin and self._epoch % self.val_interval == 0:
            self._validated_at = self._iter


def _agreed(value: Any) -> Any:
    """The first process's value: clocks differ, and all processes must take the same steps."""
    values = [value]
    broadcast_object_list(values)
    return values[0]


@HOOKS.register_module()
class PacedSchedulerHook(ParamSchedulerHook):
    """Steps the schedulers by `BudgetedTrainLoop.position`, in place of the step count."""

    def before_train(self, runner: Runner) -> None:
        if not isinstance(runner.train_loop, BudgetedTrainLoop):
            raise MMOrbitError(
                'PacedSchedulerHook needs BudgetedTrainLoop. With another loop, set '
                'default_hooks.param_scheduler.type=ParamSchedulerHook.'
            )

    def after_schedule_moves(self, runner: Runner, before: float, after: float) -> None:
        timed = [scheduler for scheduler in schedulers_of(runner) if not follows_metrics(scheduler)]
        for step in range(int(before) + 1, int(after) + 1):
            for scheduler in timed:
                if not scheduler.by_epoch or step % len(runner.train_dataloader) == 0:
                    scheduler.step()

    def after_train_iter(self, *args: Any, **kwargs: Any) -> None:
        pass

    def after_train_epoch(self, runner: Runner) -> None:
        for scheduler in filter(follows_metrics, schedulers_of(runner)):
            scheduler.step()  # with no metrics, this only counts the epoch
