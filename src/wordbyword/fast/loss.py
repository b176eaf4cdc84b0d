"""The output layer and `training.loss.cross_entropy` in one, over a part of the vocabulary.

Scoring every token at every position is most of a training step. A batch holds only a few hundred
different tokens, so we score those, and a random sample that is weighted to stand for all the
others ("sampled softmax"). Validation and decoding always score every token.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from wordbyword.fast.deferred import Deferred
from wordbyword.fast.layers import in_precision
from wordbyword.special_tokens import PAD

FEWEST = 128  # a smaller sample gives a wild estimate


def shortlist(targets: Tensor, counts: Tensor, sample: int) -> tuple[Tensor, Tensor]:
    """The targets' tokens and at least `sample` others, and how many tokens each stands for.

    Common tokens are the likelier to be drawn. Any sum over the vocabulary is, on average, the
    weighted sum over these (priority sampling: Duffield, Lund and Thorup, 2007).
    """
    size = (len(targets.unique()) + sample + 63) // 64 * 64  # so that there are few shapes
    if size >= len(counts):
        return torch.arange(len(counts)), torch.ones(len(counts))
    weights = (counts + 1.0) ** 0.75
    priorities = (weights / (1 - torch.rand(len(counts)))).index_fill_(0, targets, torch.inf)
    highest, ids = priorities.topk(size + 1)
    stands_for = (highest[-1] / weights[ids]).clamp_(min=1).masked_fill_(highest.isinf(), 1)
    return ids[:-1], stands_for[:-1]


def sampled_cross_entropy(
    logits: Deferred, targets: Tensor, smoothing: float, counts: Tensor, share: float
) -> Tensor:
    """`counts` says how often each id is a target in training. `share` sizes the sample."""
    layer, x, targets = logits.layer, logits.input.flatten(0, -2), targets.flatten()
    counts = F.pad(counts, (0, layer.out_features - len(counts)))
    ids, stands_for = shortlist(targets, counts, max(round(share * len(counts)), FEWEST))
    places = torch.empty_like(counts).scatter_(0, ids, torch.arange(len(ids)))
    bias = stands_for.log() + (0 if layer.bias is None else layer.bias.index_select(0, ids))
    parts = map(in_precision, (x, layer.weight.index_select(0, ids), bias))
    real, spread = targets != PAD, stands_for * (smoothing / len(counts))
    loss: Tensor = _OutputLoss.apply(*parts, places[targets], real / real.sum(), spread, smoothing)
    return loss


class _OutputLoss(torch.autograd.Function):
    """Lesson 02's gradient, probabilities minus targets, made in the place of the logits."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,  # (N, D)
        weight: Tensor,  # (K, D)
        bias: Tensor,
        targets: Tensor,
        shares: Tensor,  # of each row in the mean
        spread: Tensor,  # each token's part of the smoothing
        smoothing: float,
    ) -> Tensor:
        logits = torch.addmm(bias, x, weight.T)  # (N, K)
        difference = torch.softmax(logits, dim=1, out=logits)
        chosen = difference.gather(1, targets[:, None])
        difference.scatter_(1, targets[:, None], chosen - (1 - smoothing))
        if smoothing:
            difference -= spread.to(x.dtype)
        ctx.save_for_backward(difference, x, weight, shares)
        losses = -chosen[:, 0].float().log()
        if len(tiny := (losses > 69).nonzero()[:, 0]):  # too small to take the logarithm of
            again = torch.addmm(bias, x[tiny], weight.T).float()
            losses[tiny] = F.cross_entropy(again, targets[tiny], reduction="none")
        return (losses * shares).sum()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        difference, x, weight, shares = ctx.saved_tensors
        shares = (shares * grad).to(x.dtype)[:, None]
        d_x, d_weight = (difference @ weight).mul_(shares), difference.T @ (x * shares)
        d_bias = shares[:, 0] @ difference if ctx.needs_input_grad[2] else None
        return d_x, d_weight, d_bias, None, None, None, None
