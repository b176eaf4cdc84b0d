"""Muon (Jordan and others, 2024) for matrices, and AdamW for all other weights."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.optimizer import ParamsT

from wordbyword.fast.optimizer import Optimizer  # torch.optim.Optimizer, quicker to start


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, so that all directions learn at a like pace.

    It takes a matrix, or a stack of them.
    """
    tall = matrix.shape[-2] > matrix.shape[-1]
    x: Tensor = matrix / (matrix.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(3):  # Newton-Schulz steps; the usual five are no better at this size
        gram = x.mT @ x if tall else x @ x.mT
        factor = (gram @ gram).mul_(2.0315).sub_(gram, alpha=4.775)
        factor.diagonal(dim1=-2, dim2=-1).add_(3.4445)
        x = x @ factor if tall else factor @ x
    return x


def parameter_groups(
    model: nn.Module, lr: float = 0.01, but: Iterable[Tensor] = (), decay_vectors: bool = False
) -> list[dict[str, Any]]:
    """A model's matrices for Muon, and its embeddings and vectors for AdamW at the rate `lr`.

    The vectors, which are biases and the scales of normalisation, by default do not decay.
    """
    tables = {m.weight for m in model.modules() if isinstance(m, nn.Embedding | nn.EmbeddingBag)}
    left_out = set(but)
    weights = [p for p in model.parameters() if p not in left_out]
    matrices, by_adam = list(filter(_is_matrix, weights)), {"lr": lr, "muon": False}
    undecayed = {} if decay_vectors else {"weight_decay": 0}
    return [
        {"params": [p for p in matrices if p not in tables]},
        {"params": [p for p in matrices if p in tables], **by_adam},
        {"params": [p for p in weights if not _is_matrix(p)], **by_adam, **undecayed},
    ]


class Muon(Optimizer):
    """Weights that are not matrices, and groups with "muon": False, move by AdamW.

    torch.optim.Muon takes matrices alone, and always computes in bfloat16, which is very slow on
    hardware that lacks it. Here that is chosen by `precision`.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 0.02,
        momentum: float = 0.85,
        weight_decay: float = 0.0,
        precision: torch.dtype = torch.float32,
    ) -> None:
        defaults = {"lr": lr, "momentum": momentum, "weight_decay": weight_decay, "muon": True}
        super().__init__(params, defaults | {"precision": precision})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                matrices, others = defaultdict(list), []
                for p in (p for p in group["params"] if p.grad is not None):
                    if not self.state[p]:
                        self.state[p]["exp_avg"] = torch.zeros_like(p)
                    if group["muon"] and _is_matrix(p):
                        matrices[p.shape].append(p)
                    else:
                        others.append(p)
                for alike in matrices.values():
                    self._muon(alike, group)
                if others:
                    self._adamw(others, group)
        return loss

    def _muon(self, weights: list[Any], group: dict[str, Any]) -> None:
        """Matrices of one shape are orthogonalised together, which threads can share out."""
        rows, columns = weights[0].shape
        ahead = weights[0].new_empty(len(weights), rows, columns)
        for p, place in zip(weights, ahead):
            mean = self.state[p]["exp_avg"].lerp_(p.grad, 1 - group["momentum"])
            torch.lerp(p.grad, mean, group["momentum"], out=place)
        for p, update in zip(weights, orthogonalise(ahead.to(group["precision"]))):
            p.mul_(1 - group["lr"] * group["weight_decay"])
            p.add_(update, alpha=-group["lr"] * max(1, rows / columns) ** 0.5)

    def _adamw(self, weights: list[Any], group: dict[str, Any]) -> None:
        states = [self.state[p] for p in weights]
        for p, state in zip(weights, states):
            if "step" not in state:
                state |= {"exp_avg_sq": torch.zeros_like(p), "step": torch.zeros(())}
            state["step"] = state["step"].to(p.device)  # the fused kernel wants it there
        means, squares, steps = ([s[k] for s in states] for k in ("exp_avg", "exp_avg_sq", "step"))
        adamw(
            weights, [p.grad for p in weights], means, squares, [], steps,
            lr=group["lr"], weight_decay=group["weight_decay"], beta1=group["momentum"],
            beta2=0.98, eps=1e-8, amsgrad=False, maximize=False, fused=True,
        )  # fmt: skip


def _is_matrix(p: Tensor) -> bool:
    return p.ndim == 2 and min(p.shape) > 1
