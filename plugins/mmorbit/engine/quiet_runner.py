"""A runner whose log goes to its file and not to the terminal."""

import logging
import uuid
from typing import Any

from mmengine.config import Config
from mmengine.logging import MMLogger
from mmengine.runner import Runner

# Warnings that ask nothing of the user; the last two are given for each frozen or shared weight.
NOISE = ('will be deprecated', 'is skipped since its requires_grad=False', 'is duplicate')


class QuietRunner(Runner):
    """mmengine shares loggers and visualizers by name, so each run gets names of its own."""

    def __init__(self, **kwargs: Any) -> None:
        name = kwargs.get('experiment_name') or uuid.uuid4().hex[:8]
        if isinstance(config := kwargs.get('cfg'), Config):  # or yapf runs for each checkpoint
            object.__setattr__(config, '_format_python_code', False)
        super().__init__(**kwargs | {'experiment_name': name})

    def build_visualizer(self, visualizer: Any = None) -> Any:
        if isinstance(visualizer, dict):
            visualizer = {**visualizer, 'name': self.experiment_name}
        return super().build_visualizer(visualizer)

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.setLevel(max(handler.level, logging.WARNING))
                handler.addFilter(_is_news)
        return logger

    def dump_config(self) -> None:
        """Under its own name, it could overwrite the user's file. Runs leave `run_config.py`."""


def _is_news(record: logging.LogRecord) -> bool:
    return not any(text in record.getMessage() for text in NOISE)
