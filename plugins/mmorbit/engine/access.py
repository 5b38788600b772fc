"""Reaching into a runner."""

from mmengine.model import BaseModel, is_model_wrapper
from mmengine.runner import Runner


def bare_model(runner: Runner) -> BaseModel:
    """The detector, without the wrapper that distributed training puts around it."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model
