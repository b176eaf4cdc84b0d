"""Cross-entropy over the real target tokens of a batch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from wordbyword.models.ensemble import Ensemble
from wordbyword.models.interface import Seq2Seq
from wordbyword.special_tokens import PAD
from wordbyword.text.batches import Batch, Batches

# Your own loss: logits (B, T, V) and targets (B, T), padding included, to one number.
Loss = Callable[[Tensor, Tensor], Tensor]


def batch_loss(model: Seq2Seq, batch: Batch, smoothing: float = 0.0) -> Tensor:
    """The mean loss per target token. Padding never reaches the costly output layer."""
    if isinstance(model, Ensemble) and model.training:
        return torch.stack([batch_loss(m, batch, smoothing) for m in model.members]).mean()
    features, _, _ = model.decode(batch.target_in, model.encode(batch.source))
    features, targets = features.flatten(0, 1), batch.target_out.flatten()
    if batch.tokens < len(targets):
        real = torch.nonzero_static(targets != PAD, size=batch.tokens)[:, 0]
        features, targets = features.index_select(0, real), targets[real]
    loss: Tensor = _CrossEntropy.apply(model.project(features), targets, smoothing)
    return loss


@torch.no_grad()
def mean_loss(model: Seq2Seq, batches: Batches) -> float:
    """The loss per token over a whole data set, with dropout off. Perplexity is its exponential."""
    was_training = model.training
    model.eval()
    totals = [batch_loss(model, batch) * batch.tokens for batch in batches.epoch()]
    model.train(was_training)
    return float(torch.stack(totals).sum()) / int(batches.target.lengths.sum())


class _CrossEntropy(torch.autograd.Function):
    """Lesson 02's gradient, probabilities minus targets, made in place in the logits' precision.

    The value is the plain cross-entropy, so that training and validation curves compare;
    the gradient is that of the label-smoothed one.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        ctx.probabilities = torch.softmax(logits, dim=1, dtype=logits.dtype)  # (N, V)
        ctx.wanted = torch.arange(len(targets), device=targets.device), targets
        ctx.smoothing = smoothing
        chosen = ctx.probabilities[ctx.wanted].float()
        loss: Tensor = -chosen.clamp(min=1e-30).log().mean()
        return loss

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        difference, (count, size) = ctx.probabilities, ctx.probabilities.shape
        difference -= ctx.smoothing / size
        difference[ctx.wanted] -= 1 - ctx.smoothing
        return difference.mul_(grad / count), None, None
