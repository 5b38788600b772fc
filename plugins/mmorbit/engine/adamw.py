"""AdamW's quickest form."""

from typing import Any

import torch
from mmdet.registry import OPTIMIZERS


@OPTIMIZERS.register_module()
class FusedAdamW(torch.optim.AdamW):
    """Takes AdamW's arguments, and is `fused` unless they say otherwise."""

    def __init__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(params, *args, **{'fused': True, **kwargs})
