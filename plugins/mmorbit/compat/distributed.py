"""The start and end of a run with several processes."""

import gc
import os

import torch.distributed
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from mmorbit.errors import MMOrbitError


def prepare_launch(config: Config) -> None:
    """torchrun on processors. mmengine would select a GPU for each process, and fail."""
    if config.launcher != 'pytorch':
        return
    if 'RANK' not in os.environ:
        raise MMOrbitError('--launcher pytorch needs torchrun. Start with it, or leave that out.')
    if get_device() == 'cpu':
        torch.distributed.init_process_group('gloo')
        unused = config.get('find_unused_parameters', False)
        defaults = {'broadcast_buffers': False, 'find_unused_parameters': unused}
        config.model_wrapper_cfg = {**config.get('model_wrapper_cfg', defaults), 'device_ids': None}


def end_launch(runner: Runner) -> None:
    """Ends the group's threads: one that frees a tensor while Python exits aborts the process."""
    if not runner.distributed:
        return
    if is_model_wrapper(runner.model):
        runner.model = runner.model.module
        gc.collect()  # the wrapper would keep the group alive
    torch.distributed.destroy_process_group()
