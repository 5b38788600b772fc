"""Weight gradients for processors without AVX-512, where oneDNN's channels-last ones are slow."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from mmorbit.engine.precision import torch_threads

PATCHES_AT_ONCE = 512  # a thread's share of them stays in its cache

Pair = tuple[int, int]


def speed_up_gradients(model: nn.Module) -> None:
    """Changes the plain convolutions that are wider than a pixel, where that pays."""
    if torch.backends.cpu.get_cpu_capability() != 'AVX2':
        return
    for module in model.modules():
        if (
            type(module) is nn.Conv2d
            and module.weight.is_cpu
            and module.kernel_size != (1, 1)
            and (module.groups, module.dilation, module.padding_mode) == (1, (1, 1), 'zeros')
            and not isinstance(module.padding, str)
        ):
            module.__class__ = Conv2d


@contextmanager
def weight_gradients_on(second: Executor, model: nn.Module) -> Iterator[None]:
    """A backward pass within it leaves those to another thread. They are in place at its end."""
    layers, jobs = [module for module in model.modules() if isinstance(module, Conv2d)], []

    def defer(layer: nn.Module, work: Any) -> None:
        jobs.append((layer.weight, work, second.submit(work)))

    with torch_threads(1 if layers else torch.get_num_threads()):
        for layer in layers:
            vars(layer)['defer'] = partial(defer, layer)
        try:
            yield
        finally:
            for layer in layers:
                del vars(layer)['defer']
        for weight, work, job in reversed(jobs):  # this thread takes what the other has not begun
            gradient = work() if job.cancel() else job.result()
            weight.grad = gradient if weight.grad is None else weight.grad + gradient


class Conv2d(nn.Conv2d):
    """Keeps its base's name, by which mmengine picks the layers to initialize."""

    def forward(self, features: Tensor) -> Tensor:
        if features.ndim < 4 or torch.is_autocast_enabled('cpu') or not torch.is_grad_enabled():
            return super().forward(features)
        return _Convolution.apply(features, self.weight, self.bias, self)

    def defer(self, work: Any) -> Tensor | None:
        """The weight's gradient, unless `weight_gradients_on` sees to it."""
        return work()


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor | None, layer: Conv2d
    ) -> Tensor:
        ctx.save_for_backward(features, weight)
        ctx.layer, ctx.geometry = layer, (layer.stride, layer.padding)
        return functional.conv2d(features, weight, bias, *ctx.geometry)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), (gradient,), wanted = ctx.saved_tensors, gradients, ctx.needs_input_grad
        work = partial(_of_weight, features, weight, gradient, *ctx.geometry)
        of_weight = ctx.layer.defer(work) if wanted[1] else None
        of_features, _, _ = torch.ops.aten.convolution_backward(
            gradient, features, weight, None, *ctx.geometry, (1, 1), False, (0, 0), 1,
            (wanted[0], False, False),
        )  # fmt: skip
        return of_features, of_weight, gradient.sum((0, 2, 3)) if wanted[2] else None, None


@torch.no_grad()
def _of_weight(
    features: Tensor, weight: Tensor, gradient: Tensor, stride: Pair, padding: Pair
) -> Tensor:
    """The sum, over output pixels, of each one's gradient times its patch of the input."""
    outputs, inputs, height, width = weight.shape
    total = weight.new_zeros(outputs, height * width * inputs)
    rows = max(PATCHES_AT_ONCE * torch.get_num_threads() // gradient.shape[3], 1)
    images = max(rows // gradient.shape[2], 1)
    for maps, pixels in zip(features.split(images), gradient.split(images), strict=True):
        padded = functional.pad(maps, (padding[1],) * 2 + (padding[0],) * 2).permute(0, 2, 3, 1)
        patches = padded.unfold(1, height, stride[0]).unfold(2, width, stride[1]).movedim(3, 5)
        bands = zip(pixels.permute(0, 2, 3, 1).split(rows, 1), patches.split(rows, 1), strict=True)
        for band, seen in bands:
            total.addmm_(band.reshape(-1, outputs).T, seen.reshape(-1, total.shape[1]))
    return total.view(outputs, height, width, inputs).permute(0, 3, 1, 2)
