"""Early stopping that survives a resume."""

from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import EarlyStoppingHook
from mmengine.runner import Runner

from mmorbit.compat.checkpoints import RESUMED_PREFIX

STATE = f'{RESUMED_PREFIX}early_stop'


@HOOKS.register_module()
class ResumableEarlyStoppingHook(EarlyStoppingHook):
    """`EarlyStoppingHook` whose count is checkpointed. Any gain resets it; a tie does not."""

    def __init__(self, monitor: str, min_delta: float = 1e-9, **kwargs: Any) -> None:
        super().__init__(monitor, min_delta=min_delta, **kwargs)

    def before_train(self, runner: Runner) -> None:
        if runner.iter and (state := runner.message_hub.get_info(STATE)):
            self.best_score, self.wait_count = state
            runner.train_loop.stop_training |= self.wait_count >= self.patience

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        super().after_val_epoch(runner, metrics)
        runner.message_hub.update_info(STATE, (self.best_score, self.wait_count))
