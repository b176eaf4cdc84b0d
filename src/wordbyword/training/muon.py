"""Muon (Jordan and others, 2024) for matrices, and AdamW for all other weights."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.optimizer import ParamsT

from wordbyword.fast.optimizer import Optimizer  # torch.optim.Optimizer, quicker to start


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, so that all directions learn at a like pace."""
    tall = len(matrix) > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(3):  # Newton-Schulz steps; the usual five are no better at this size
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


def parameter_groups(
    model: nn.Module, lr: float = 0.01, but: Iterable[Tensor] = ()
) -> list[dict[str, Any]]:
    """A model's matrices for Muon, and its embeddings and vectors for AdamW at the rate `lr`."""
    tables = {m.weight for m in model.modules() if isinstance(m, nn.Embedding | nn.EmbeddingBag)}
    left_out = set(but)
    weights = [p for p in model.parameters() if p not in left_out]
    matrices = [p for p in weights if _is_matrix(p) and p not in tables]
    others = [p for p in weights if not _is_matrix(p) or p in tables]
    return [{"params": matrices}, {"params": others, "lr": lr, "muon": False}]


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
                others = []
                for p in (p for p in group["params"] if p.grad is not None):
                    if not self.state[p]:
                        self.state[p]["exp_avg"] = torch.zeros_like(p)
                    if group["muon"] and _is_matrix(p):
                        self._muon(p, p.grad, group)
                    else:
                        others.append(p)
                self._adamw(others, group)
        return loss

    def _muon(self, p: Tensor, grad: Tensor, group: dict[str, Any]) -> None:
        mean = self.state[p]["exp_avg"].lerp_(grad, 1 - group["momentum"])
        update = orthogonalise(grad.lerp(mean, group["momentum"]).to(group["precision"]))
        p.mul_(1 - group["lr"] * group["weight_decay"])
        p.add_(update, alpha=-group["lr"] * max(1, len(p) / p.shape[1]) ** 0.5)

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
