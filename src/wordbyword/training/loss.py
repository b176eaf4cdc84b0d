"""Cross-entropy over the real target tokens of a batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordbyword.fast.deferred import deferring, is_untouched, output_layer
from wordbyword.fast.loss import sampled_cross_entropy
from wordbyword.models.ensemble import members_of
from wordbyword.special_tokens import PAD
from wordbyword.text.batches import Batch, Batches
from wordbyword.training.config import LoopSettings
from wordbyword.training.dry_run import trying
from wordbyword.training.step import predict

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


@contextmanager
def training_loss(
    model: nn.Module, batches: Batches, config: LoopSettings, own: Loss | None = None
) -> Iterator[Loss]:
    """The user's own loss, or `cross_entropy`, or on the CPU its twin if the model allows."""
    if own:
        yield lambda logits, targets: own(logits.float(), targets)
        return
    plain = partial(cross_entropy, smoothing=config.label_smoothing)
    if not (config.fast and next(model.parameters()).is_cpu):
        yield plain
        return
    counts, batch = batches.target.counts(), next(batches.epoch())
    few = Batch(batch.source[:2], batch.target_in[:2], batch.target_out[:2], 0)
    with trying(model), torch.enable_grad():
        layers = [
            output_layer(member, partial(predict, member, few)) for member in members_of(model)
        ]

    def twin(logits: Tensor, targets: Tensor) -> Tensor:
        if not is_untouched(logits):
            return plain(logits, targets)
        return sampled_cross_entropy(
            logits, targets, config.label_smoothing, counts, config.sampled_share
        )

    with deferring([layer for layer in layers if layer]):
        yield twin
