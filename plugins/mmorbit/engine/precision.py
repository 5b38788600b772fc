"""Mixed precision where the hardware has it natively; emulated, it is slower than float32."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.device import get_device
from mmengine.optim import AmpOptimWrapper, OptimWrapper

TENSOR_CORES, BFLOAT16_TENSOR_CORES = 7, 8  # CUDA compute capabilities


def native_precision(device: str | None = None) -> torch.dtype:
    """The fastest type on this device, or float32 if `MMORBIT_FLOAT32` is 1."""
    if os.environ.get('MMORBIT_FLOAT32') == '1':
        return torch.float32
    device = device or get_device()
    if device == 'cuda':
        generation = torch.cuda.get_device_capability()[0]
        if generation >= TENSOR_CORES:
            return torch.bfloat16 if generation >= BFLOAT16_TENSOR_CORES else torch.float16
    # `mkldnn`'s own check also passes on processors that only emulate bfloat16.
    if device == 'cpu' and torch.cpu.get_capabilities().get('avx512_bf16'):
        return torch.bfloat16
    return torch.float32


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """A thread that starts within it keeps that count."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Bfloat16OptimWrapper(OptimWrapper):
    """bfloat16 has float32's range, so it needs no loss scaling."""

    @contextmanager
    def optim_context(self, model: torch.nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast(get_device(), torch.bfloat16):
            yield


@OPTIM_WRAPPERS.register_module(name='NativeAmpOptimWrapper')
def native_amp_optim_wrapper(**kwargs: Any) -> OptimWrapper:
    """The wrapper for `native_precision()`; takes `OptimWrapper`'s arguments."""
    wrappers = {torch.bfloat16: Bfloat16OptimWrapper, torch.float16: AmpOptimWrapper}
    return wrappers.get(native_precision(), OptimWrapper)(**kwargs)
