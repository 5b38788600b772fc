"""torchrun on processors. mmengine would select a GPU for each process, and fail."""

import os

import torch.distributed
from mmengine.config import Config
from mmengine.device import get_device

from mmorbit.errors import MMOrbitError


def prepare_launch(config: Config) -> None:
    if config.launcher != 'pytorch':
        return
    if 'RANK' not in os.environ:
        raise MMOrbitError('--launcher pytorch needs torchrun. Start with it, or leave that out.')
    if get_device() == 'cpu':
        torch.distributed.init_process_group('gloo')
        unused = config.get('find_unused_parameters', False)
        defaults = {'broadcast_buffers': False, 'find_unused_parameters': unused}
        config.model_wrapper_cfg = {**config.get('model_wrapper_cfg', defaults), 'device_ids': None}
