"""Muon (Jordan et al. 2024): momentum made orthogonal, which learns more from each step than AdamW.

torch's own takes no convolutions and always works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from fishguard.training.precision import quick_precision

_MOMENTUM = 0.9
_QUINTIC = (3.4445, -4.7750, 2.0315)
_FEWEST_ROWS = 16


class Muon(torch.optim.Optimizer):
    """Biases, norms and output layers get Adam's step. `lr` is on AdamW's scale for all."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float = 0.05) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    direction = self._direction(weights.grad, self.state[weights])
                    decay = group["weight_decay"] if weights.ndim > 1 else 0
                    weights.mul_(1 - group["lr"] * decay).sub_(direction, alpha=group["lr"])

    @staticmethod
    def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        mean = state.setdefault("mean", torch.zeros_like(gradient)).lerp_(gradient, 1 - _MOMENTUM)
        if gradient.ndim > 1 and len(gradient) >= _FEWEST_ROWS:
            matrix = gradient.lerp(mean, _MOMENTUM).flatten(1)
            return (_orthogonal(matrix) * 0.2 * float(max(matrix.shape) ** 0.5)).view(gradient.shape)
        square = state.setdefault("square", gradient.square()).lerp_(gradient.square(), 0.01)
        return mean / (square.sqrt() + 1e-8)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which take every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    with quick_precision(matrix.device.type):
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
