"""A runner whose log goes to its file and not to the terminal."""

import logging
from typing import Any

from mmengine.logging import MMLogger
from mmengine.runner import Runner

# Warnings that ask nothing of the user; the second is given for each frozen weight.
NOISE = ('will be deprecated', 'is skipped since its requires_grad=False')


class QuietRunner(Runner):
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
