"""Cross-entropy over the real target tokens of a batch."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional as F

from wordbyword.fast import is_accelerated
from wordbyword.fast import loss as fast
from wordbyword.special_tokens import PAD

# Logits (B, T, V) and targets (B, T), padding included, to one number.
Loss = Callable[[Tensor, Tensor], Tensor]


def cross_entropy(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    """The mean of -log P over the targets that are not PAD.

    Label smoothing changes the gradient and not the value, so that training and validation
    curves compare.
    """
    logits, targets = logits.flatten(0, -2).float(), targets.flatten()
    loss = F.cross_entropy(logits, targets, ignore_index=PAD, label_smoothing=smoothing)
    if smoothing:
        plain = F.cross_entropy(logits.detach(), targets, ignore_index=PAD)
        loss = loss - loss.detach() + plain
    return loss


def built_in_loss(model: nn.Module, smoothing: float = 0.0) -> Loss:
    twin = is_accelerated(model) and next(model.parameters()).is_cpu
    return partial(fast.cross_entropy if twin else cross_entropy, smoothing=smoothing)
