"""The twin of `training.loss.cross_entropy`, in a third of the passes over the logits."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from wordbyword.special_tokens import PAD


def cross_entropy(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    if logits.dtype == torch.float16:  # too narrow for small probabilities; bfloat16 is not
        logits = logits.float()
    loss: Tensor = _CrossEntropy.apply(logits.flatten(0, -2), targets.flatten(), smoothing)
    return loss


class _CrossEntropy(torch.autograd.Function):
    """Lesson 02's gradient, probabilities minus targets, made in the logits' own precision."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        probabilities = torch.softmax(logits, dim=1, dtype=logits.dtype)  # (N, V)
        ctx.save_for_backward(probabilities, targets)
        ctx.smoothing = smoothing
        chosen = probabilities.gather(1, targets[:, None])[targets != PAD].float()
        if chosen.min() < 1e-30:  # too small to take the logarithm of
            return F.cross_entropy(logits.float(), targets, ignore_index=PAD)
        loss: Tensor = -chosen.log().mean()
        return loss

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        (probabilities, targets), smoothing = ctx.saved_tensors, ctx.smoothing
        real = targets != PAD
        share = float(grad) / int(real.sum())
        difference = probabilities - smoothing / probabilities.shape[1]
        difference[torch.arange(len(targets)), targets] -= 1 - smoothing
        return difference.mul_(share).index_fill_(0, (~real).nonzero()[:, 0], 0), None, None
