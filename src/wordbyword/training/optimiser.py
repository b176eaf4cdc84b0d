"""From a loss to new weights: AdamW for embeddings and vectors, Muon for matrices."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from wordbyword.training.config import Config

MOMENTUM = 0.85


def rate_factor(step: int, steps: int) -> float:
    """For step 1 to `steps`: rise over the first 2% of them, then fall in a line towards zero."""
    return min(step / (0.02 * steps), 1.0, (steps - step + 1) / (0.95 * steps))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, so that all directions learn at a like pace."""
    tall = len(matrix) > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(3):  # Newton-Schulz steps; the usual five are no better at this size
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Optimiser:
    """Both updates in one step, with their state as named tensors that can be saved.

    torch.optim.Muon is not used because it always computes in bfloat16, which is very slow on
    hardware that lacks it.
    """

    def __init__(self, model: nn.Module, config: Config, precision: torch.dtype) -> None:
        self.config, self.precision = config, precision
        tables = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
        self.matrices: dict[str, Tensor] = {}
        self.others: dict[str, Tensor] = {}
        self.state: dict[str, Tensor] = {}
        for name, p in model.named_parameters():
            self.state[f"{name}.mean"] = torch.zeros_like(p)
            if p.ndim == 2 and min(p.shape) > 1 and id(p) not in tables:
                self.matrices[name] = p
            else:
                self.others[name] = p
                self.state[f"{name}.square"] = torch.zeros_like(p)
                self.state[f"{name}.steps"] = torch.zeros((), device=p.device)

    def descend(self, loss: Tensor, factor: float) -> None:
        """Backpropagate, clip, and step at `factor` times the configured rates."""
        weights = [*self.matrices.values(), *self.others.values()]
        # float16 loses small gradients unless they are scaled up. Neither update depends on the
        # gradients' scale, so nothing needs scaling back.
        scale = 1024 if self.precision == torch.float16 else 1
        (loss * scale).backward()
        nn.utils.clip_grad_norm_(
            weights, scale * self.config.clip_norm, foreach=loss.is_cpu or None
        )
        with torch.no_grad():
            if scale != 1:  # after an overflow the gradients are zero or NaN: make them all zero
                for p in weights:
                    if p.grad is not None:
                        p.grad.nan_to_num_(0, 0, 0)
            self._muon(factor * self.config.matrix_rate)
            self._adamw(factor * self.config.learning_rate)
        for p in weights:
            p.grad = None

    def _muon(self, rate: float) -> None:
        precision = torch.bfloat16 if self.precision == torch.bfloat16 else torch.float32
        for name, p in self.matrices.items():
            if p.grad is not None:
                mean = self.state[f"{name}.mean"].lerp_(p.grad, 1 - MOMENTUM)
                update = orthogonalise(p.grad.lerp_(mean, MOMENTUM).to(precision))
                p.mul_(1 - rate * self.config.weight_decay)
                p.add_(update, alpha=-rate * max(1, len(p) / p.shape[1]) ** 0.5)

    def _adamw(self, rate: float) -> None:
        grads = {name: p.grad for name, p in self.others.items() if p.grad is not None}
        means, squares, steps = (
            [self.state[f"{name}.{part}"] for name in grads] for part in ("mean", "square", "steps")
        )
        adamw(
            [self.others[name] for name in grads], list(grads.values()), means, squares, [], steps,
            lr=rate, weight_decay=self.config.weight_decay, beta1=MOMENTUM, beta2=0.98, eps=1e-8,
            amsgrad=False, maximize=False, fused=True,
        )  # fmt: skip
