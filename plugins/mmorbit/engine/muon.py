"""Muon (Jordan et al., 2024) for convolutions: a short run learns far more from each step."""

from typing import Any

import torch
from mmdet.registry import OPTIMIZERS
from torch import Tensor

from mmorbit.engine.adamw import FusedAdamW
from mmorbit.engine.precision import native_precision

QUINTIC, ROUNDS = (3.4445, -4.775, 2.0315), 5  # its authors' Newton-Schulz iteration
ADAM_RMS = 0.2  # of a typical AdamW update, so that one rate serves both (Liu et al., 2025)
MIN_FILTERS = 16  # fewer make an output layer


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought to about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    first, third, fifth = QUINTIC
    matrix = (matrix / (matrix.norm() + 1e-12)).to(native_precision())
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        matrix = torch.addmm(matrix, factor, matrix, beta=first)
    return matrix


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
        gradients = {}
        for group in self.param_groups:
            for weight in group['params']:
                if weight.grad is not None and weight.ndim == 4 and len(weight) >= MIN_FILTERS:
                    self._move(weight, group)
                    gradients[weight], weight.grad = weight.grad, None
        super().step()
        for weight, gradient in gradients.items():
            weight.grad = gradient

    def _move(self, weight: Any, group: dict[str, Any]) -> None:
        state, momentum, rate = self.state[weight], group['betas'][0], group['lr']
        if not state:  # AdamW looks for a step when it loads a state
            state.update(step=torch.tensor(0.0), exp_avg=torch.zeros_like(weight))
        ahead = weight.grad.lerp(state['exp_avg'].lerp_(weight.grad, 1 - momentum), momentum)
        filters = ahead.permute(0, 2, 3, 1)  # the order in which they lie in memory
        update = orthogonalized(matrix := filters.flatten(1)).reshape(filters.shape)
        weight.mul_(1 - rate * group['weight_decay'])
        weight.sub_(update.permute(0, 3, 1, 2), alpha=rate * ADAM_RMS * max(matrix.shape) ** 0.5)
