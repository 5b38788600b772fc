"""Gives each of two cores its own work: a small network's operations are too short to share."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from mmdet.registry import HOOKS
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmorbit.engine.avx2_convolution import weight_gradients_on
from mmorbit.engine.loop import BudgetedTrainLoop
from mmorbit.engine.precision import torch_threads


@HOOKS.register_module()
class TwoCoreHook(Hook):
    """With two threads on a CPU, one loads the next batch while the other updates the weights.

    Where `TunedPathHook` computes the weights' gradients, it takes those as well, while the other
    goes on to earlier layers. Results stay the same.
    """

    def before_train(self, runner: Runner) -> None:
        loop, wrapper = runner.train_loop, runner.optim_wrapper
        alone = isinstance(loop, BudgetedTrainLoop) and not runner.distributed
        if not alone or get_device() != 'cpu' or torch.get_num_threads() != 2:
            return
        backward, step, second = wrapper.backward, wrapper.step, ThreadPoolExecutor(1)

        def shared_backward(*args: Any, **kwargs: Any) -> None:
            with weight_gradients_on(second, runner.model):
                backward(*args, **kwargs)

        def shared_step(**kwargs: Any) -> None:
            with torch_threads(1):
                loading = second.submit(loop.load_ahead)
                step(**kwargs)
                loading.result()

        vars(wrapper).update(backward=shared_backward, step=shared_step)
