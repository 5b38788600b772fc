"""Muon (Jordan et al., 2024) for convolutions: a short run learns far more from each step."""

from collections import defaultdict
from functools import reduce
from typing import Any

import torch
from mmdet.registry import OPTIMIZERS
from torch import Tensor

from mmorbit.engine.adamw import FusedAdamW
from mmorbit.engine.precision import native_precision

QUINTIC, ROUNDS = (3.4445, -4.775, 2.0315), 5  # its authors' Newton-Schulz iteration
ADAM_RMS = 0.2  # of a typical AdamW update, so that one rate serves both (Liu et al., 2025)
MIN_FILTERS = 16  # fewer make an output layer


def orthogonalized(matrices: Tensor) -> Tensor:
    """A stack of matrices, with their singular values brought to about 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    if matrices.is_cpu:
        return _after(ROUNDS, matrices)
    matrices = matrices.to(native_precision())
    for _ in range(ROUNDS):  # rounded products would not stay stable over several
        matrices = _after(1, matrices)
    return matrices


def _after(rounds: int, matrices: Tensor) -> Tensor:
    """The rounds run on the Gram matrices, which are a ninth of the size."""
    first, third, fifth = QUINTIC
    gram = matrices @ matrices.mT
    factors: list[Tensor] = []
    for _ in range(rounds):
        gram = factors[-1] @ gram @ factors[-1] if factors else gram
        factors.append(torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth))
        factors[-1].diagonal(dim1=1, dim2=2).add_(first)
    return reduce(torch.matmul, [*factors, matrices])


@OPTIMIZERS.register_module()
class ConvMuon(FusedAdamW):
    """Takes AdamW's arguments. Hidden convolutions step along their orthogonalized momentum.

    All other weights get AdamW. `torch.optim.Muon` takes matrices only.
    """

    def __init__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(params, *args, **kwargs)
        # Or `GradScaler` would leave unscaling, and skipping an overflow, to AdamW's fused kernel.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        gradients, alike = {}, defaultdict(list)
        for group in self.param_groups:
            for weight in group['params']:
                if weight.grad is not None and weight.ndim == 4 and len(weight) >= MIN_FILTERS:
                    alike[weight.shape].append((weight, group))
        for members in alike.values():
            updates = orthogonalized(torch.stack([self._ahead(*member) for member in members]))
            for (weight, group), update in zip(members, updates, strict=True):
                filters, step = weight.permute(0, 2, 3, 1), group['lr'] * ADAM_RMS
                filters.mul_(1 - group['lr'] * group['weight_decay'])
                filters.sub_(update.reshape(filters.shape), alpha=step * max(update.shape) ** 0.5)
                gradients[weight], weight.grad = weight.grad, None
        super().step()
        for weight, gradient in gradients.items():
            weight.grad = gradient

    def _ahead(self, weight: Any, group: dict[str, Any]) -> Tensor:
        """Nesterov's momentum, with a row for each filter in the order of its memory."""
        state, momentum = self.state[weight], group['betas'][0]
        if not state:  # AdamW looks for a step when it loads a state
            state.update(step=torch.tensor(0.0), exp_avg=torch.zeros_like(weight))
        ahead = weight.grad.lerp(state['exp_avg'].lerp_(weight.grad, 1 - momentum), momentum)
        return ahead.permute(0, 2, 3, 1).flatten(1)
