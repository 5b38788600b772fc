"""What the commands do, as functions. Each raises `MMOrbitError` for what a user can mend.

PyTorch loads only once a function needs it.
"""

from mmorbit.api.checking import CheckResult, check
from mmorbit.api.comparing import CompareResult, compare
from mmorbit.api.exporting import ExportResult, export
from mmorbit.api.predicting import PredictResult, predict
from mmorbit.api.scoring import ScoreResult, score
from mmorbit.api.testing import TestResult, test
from mmorbit.api.training import TrainResult, train

__all__ = [
    'CheckResult',
    'CompareResult',
    'ExportResult',
    'PredictResult',
    'ScoreResult',
    'TestResult',
    'TrainResult',
    'check',
    'compare',
    'export',
    'predict',
    'score',
    'test',
    'train',
]
