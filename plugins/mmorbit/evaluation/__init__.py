"""Registered metrics."""

from mmorbit.evaluation.metric import ClasswiseCocoMetric

__all__ = ['ClasswiseCocoMetric']
