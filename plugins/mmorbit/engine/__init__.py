"""Registered parts of a run: precision, the time budget, validation loss and checkpoints."""

from mmorbit.engine.adamw import FusedAdamW
from mmorbit.engine.checkpoint_hook import RunCheckpointHook
from mmorbit.engine.distilling import DistillingHook
from mmorbit.engine.early_stop import ResumableEarlyStoppingHook
from mmorbit.engine.fine_tune import FineTuneHook
from mmorbit.engine.loop import BudgetedTrainLoop, PacedSchedulerHook
from mmorbit.engine.metrics.boxes import ClasswiseCocoMetric
from mmorbit.engine.metrics.masks import MaskF1Metric
from mmorbit.engine.muon import ConvMuon
from mmorbit.engine.pictures import DetectionPicturesHook
from mmorbit.engine.precision import native_amp_optim_wrapper
from mmorbit.engine.progress import ProgressHook
from mmorbit.engine.report_hook import TrainingReportHook
from mmorbit.engine.scenes import SceneHook
from mmorbit.engine.tuned_path import TunedPathHook
from mmorbit.engine.two_cores import TwoCoreHook
from mmorbit.engine.val_loss import ValLossHook

__all__ = [
    'BudgetedTrainLoop',
    'ClasswiseCocoMetric',
    'ConvMuon',
    'DetectionPicturesHook',
    'DistillingHook',
    'FineTuneHook',
    'FusedAdamW',
    'MaskF1Metric',
    'PacedSchedulerHook',
    'ProgressHook',
    'ResumableEarlyStoppingHook',
    'RunCheckpointHook',
    'SceneHook',
    'TrainingReportHook',
    'TunedPathHook',
    'TwoCoreHook',
    'ValLossHook',
    'native_amp_optim_wrapper',
]
