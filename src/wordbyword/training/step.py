"""One step of training, for every model."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from wordbyword.models.ensemble import members_of  # an ensemble's models; otherwise [model]
from wordbyword.text.batches import Batch  # source (B, S); target_in and target_out (B, T)


def predict(model: Any, batch: Batch) -> Tensor:
    """Logits (B, T, V) for every next token, given the true ones before it."""
    if hasattr(model, "encode"):  # a translator
        features, _, _ = model.decode(batch.target_in, model.encode(batch.source))
        logits: Tensor = model.project(features)
    else:  # a language model
        logits = model(batch.target_in)[0]
    return logits


def train_step(
    model: nn.Module,
    batch: Batch,
    criterion: Callable[[Tensor, Tensor], Tensor],
    optimizer: Optimizer,
    scheduler: LRScheduler,
    scaler: torch.amp.GradScaler,
    precision: torch.dtype = torch.float32,
    clip_norm: float = 1.0,
) -> Tensor:
    """Predict, measure the loss, find its gradient, and move the weights."""
    optimizer.zero_grad()
    with torch.autocast(batch.source.device.type, precision, enabled=precision != torch.float32):
        losses = [criterion(predict(m, batch), batch.target_out) for m in members_of(model)]
        loss = torch.stack(losses).mean()
    # Unless some of that was in float16, the scaler passes everything straight through.
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
    scaler.step(optimizer)  # optimizer.step(), unless a gradient overflowed
    scaler.update()
    scheduler.step()
    return loss.detach()
