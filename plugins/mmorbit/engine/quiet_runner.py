"""A runner whose log goes to its file and not to the terminal."""

import logging
from typing import Any

from mmengine.logging import MMLogger
from mmengine.runner import Runner


class QuietRunner(Runner):
    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.setLevel(max(handler.level, logging.WARNING))
                handler.addFilter(lambda record: 'will be deprecated' not in record.getMessage())
        return logger

    def dump_config(self) -> None:
        """Under its own name, it could overwrite the user's file. Runs leave `run_config.py`."""
