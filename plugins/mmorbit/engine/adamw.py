"""AdamW's quickest form on the torch at hand."""

from typing import Any

import torch
from mmdet.registry import OPTIMIZERS


@OPTIMIZERS.register_module()
class FusedAdamW(torch.optim.AdamW):
    """Takes AdamW's arguments, and is `fused` from torch 2.4 on, when processors gained that."""

    def __init__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(params, *args, **{'fused': torch.__version__ >= '2.4', **kwargs})
