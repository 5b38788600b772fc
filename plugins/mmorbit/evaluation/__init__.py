"""Registered metrics."""

from mmorbit.evaluation.mask_metric import MaskF1Metric
from mmorbit.evaluation.metric import ClasswiseCocoMetric

__all__ = ['ClasswiseCocoMetric', 'MaskF1Metric']
