"""The one training loop: every model, on the CPU and on CUDA."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from wordbyword.errors import WordByWordError
from wordbyword.fast import accelerate
from wordbyword.terminal import progress_bar
from wordbyword.text.batches import Batches
from wordbyword.text.dataset import Dataset, Example
from wordbyword.text.split import Splits
from wordbyword.training.checkpoint import Checkpoint, capture, restore
from wordbyword.training.config import LoopSettings, bearing_on
from wordbyword.training.devices import choose_precision, computing_on, needs_scaling
from wordbyword.training.dry_run import check_translation_model
from wordbyword.training.interrupts import Stopped, deferred_interrupt
from wordbyword.training.loss import Loss, cross_entropy, training_loss
from wordbyword.training.randomness import seeded
from wordbyword.training.step import predict, train_step

REPORT_EVERY = 50  # steps; reading a loss makes the host wait for the GPU, so do it seldom


@dataclass(repr=False)
class History:
    steps: int = 0  # as planned
    losses: list[float] = field(default_factory=list)  # one for each step taken
    validation: list[tuple[int, float]] = field(default_factory=list)  # (step, loss)
    seconds: float = 0.0

    @property
    def finished(self) -> bool:
        return len(self.losses) == self.steps

    def __repr__(self) -> str:
        return f"{len(self.losses):,} of {self.steps:,} steps in {self.seconds:.0f} s"


def rate_factor(step: int, steps: int) -> float:
    """For step 1 to `steps`: rise over the first 2% of them, then fall in a line towards zero."""
    return min(step / (0.02 * steps), 1.0, (steps - step + 1) / (0.95 * steps))


def fit(
    model: nn.Module,
    data: Dataset | Splits[Example],
    optimizer: Optimizer,
    scheduler: LRScheduler | None = None,
    *,
    loss: Loss | None = None,
    progress: bool = True,
    resume: tuple[History, Checkpoint] | None = None,
    save: Callable[[History, Checkpoint], None] | None = None,
    **settings: Any,
) -> History:
    """Train a model on the device it is on. See `LoopSettings` for settings.

    With no scheduler, the rates follow `rate_factor`. If interrupted, save and raise `Stopped`.
    """
    config = LoopSettings(**settings)
    bearing_on(config, settings, own_loss=loss is not None)
    if isinstance(data, Dataset):
        check_translation_model(model, len(data.source.vocabulary), len(data.target.vocabulary))
    accelerate(model, config.fast)
    device = next(model.parameters()).device
    precision = choose_precision(config.precision, device)
    scaler = torch.amp.GradScaler(device.type, 1024, enabled=needs_scaling(precision, device))
    batches = Batches(data.train, config.batch_tokens, device)
    held_out = Batches(data.validation, config.batch_tokens, device)
    history = resume[0] if resume else History(config.total_steps(len(batches)))

    done, steps = len(history.losses), history.steps
    stream = chain.from_iterable(batches.epoch(config.seed, n) for n in count(done // len(batches)))
    stream_from_here = islice(stream, done % len(batches), None)
    started, unread = time.perf_counter() - history.seconds, []
    with (
        progress_bar(total=steps, initial=done, unit="step", disable=not progress) as bar,
        nullcontext(scheduler) if scheduler else _rise_and_fall(optimizer, done, steps) as rates,
        computing_on(device),
        training_loss(model, batches, config, loss) as criterion,
        seeded(config.seed, device),
        deferred_interrupt() as interrupted,
    ):
        if resume:
            restore(resume[1], model, optimizer, scaler)
        if save:
            save(history, capture(model, optimizer, scaler))
        model.train()
        for step, batch in zip(range(done + 1, steps + 1), stream_from_here):
            parts = criterion, optimizer, rates, scaler
            unread.append(train_step(model, batch, *parts, precision, config.clip_norm))
            bar.update()
            stopping = interrupted.is_set()
            validating = step * config.validations % steps < config.validations
            if validating or stopping or step % REPORT_EVERY == 0:
                history.losses += _finite(torch.stack(unread).tolist(), step)
                bar.set_postfix(loss=f"{history.losses[-1]:.2f}", refresh=False)
                unread = []
            if validating:
                with torch.autocast(device.type, precision, enabled=precision != torch.float32):
                    history.validation += zip([step], _finite([mean_loss(model, held_out)], step))
            history.seconds = time.perf_counter() - started
            if save and (validating or stopping):
                save(history, capture(model, optimizer, scaler))
            if stopping:
                break
    accelerate(model, config.fast)  # again, so that the twins drop what they have remembered
    model.eval().zero_grad()
    if interrupted.is_set():
        raise Stopped(f"Interrupted after {history!r}.")
    return history


@torch.no_grad()
def mean_loss(model: nn.Module, batches: Batches) -> float:
    """The loss per token over a whole data set, with dropout off. Perplexity is its exponential."""
    was_training = model.training
    model.eval()
    totals = [cross_entropy(predict(model, b), b.target_out) * b.tokens for b in batches.epoch()]
    model.train(was_training)
    return float(torch.stack(totals).sum()) / int(batches.target.lengths.sum())


@contextmanager
def _rise_and_fall(optimizer: Optimizer, done: int, steps: int) -> Iterator[LRScheduler]:
    """Afterwards the optimiser has its own rates again, and not a last one of zero."""
    before = [group["lr"] for group in optimizer.param_groups]
    try:
        yield LambdaLR(optimizer, lambda taken: rate_factor(done + taken + 1, steps))
    finally:
        for group, rate in zip(optimizer.param_groups, before):
            group["lr"] = rate
            group.pop("initial_lr", None)


def _finite(losses: Sequence[float], step: int) -> Sequence[float]:
    if not all(map(math.isfinite, losses)):
        raise WordByWordError(
            f"the loss stopped being a finite number by step {step}. Lower learning_rate and "
            "matrix_rate; in a model of your own, look for log(0) or a row that is wholly masked"
        )
    return losses
