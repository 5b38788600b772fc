"""Registered parts of a run: precision, the time budget, validation loss and checkpoints."""

from mmorbit.engine.checkpoint_hook import RunCheckpointHook
from mmorbit.engine.early_stop import ResumableEarlyStoppingHook
from mmorbit.engine.loop import BudgetedTrainLoop, PacedSchedulerHook
from mmorbit.engine.pictures import DetectionPicturesHook
from mmorbit.engine.precision import native_amp_optim_wrapper
from mmorbit.engine.progress import ProgressHook
from mmorbit.engine.tuned_path import TunedPathHook
from mmorbit.engine.val_loss import ValLossHook

__all__ = [
    'BudgetedTrainLoop',
    'DetectionPicturesHook',
    'PacedSchedulerHook',
    'ProgressHook',
    'ResumableEarlyStoppingHook',
    'RunCheckpointHook',
    'TunedPathHook',
    'ValLossHook',
    'native_amp_optim_wrapper',
]
