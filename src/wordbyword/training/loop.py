"""The one training loop: every model, on the CPU and on CUDA."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any

import torch
from torch import Tensor
from tqdm.auto import tqdm

from wordbyword.errors import WordByWordError
from wordbyword.models.interface import Seq2Seq
from wordbyword.text.batches import Batch, Batches
from wordbyword.text.dataset import Example
from wordbyword.training.config import Config
from wordbyword.training.cores import sharing_cores
from wordbyword.training.devices import choose_precision
from wordbyword.training.interrupts import Stopped, deferred_interrupt
from wordbyword.training.loss import Loss, batch_loss, mean_loss
from wordbyword.training.optimiser import Optimiser, rate_factor

REPORT_EVERY = 50  # steps; reading a loss makes the host wait for the GPU, so do it seldom
Checkpoint = dict[str, Tensor]  # what resuming needs beside the weights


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


def train_step(
    model: Seq2Seq, batch: Batch, optimiser: Optimiser, factor: float, loss: Loss | None = None
) -> Tensor:
    """Predict, measure the loss, find its gradient, and move the weights."""
    with mixed_precision(batch.source.device, optimiser.precision):
        if loss is None:
            value = batch_loss(model, batch, optimiser.config.label_smoothing)
        else:  # a loss of your own
            value = loss(model(batch.source, batch.target_in).float(), batch.target_out)
    optimiser.descend(value, factor)  # factor: where the learning rate is in its rise and fall
    return value.detach()


def fit(
    model: Seq2Seq,
    train: Sequence[Example],
    validation: Sequence[Example],
    config: Config,
    *,
    loss: Loss | None = None,
    progress: bool = True,
    resume: tuple[History, Checkpoint] | None = None,
    save: Callable[[History, Checkpoint], None] = lambda history, checkpoint: None,
) -> History:
    """Train a model on the device it is on. If interrupted, save and then raise `Stopped`."""
    device = next(model.parameters()).device
    batches, held_out = (Batches(part, config.batch_tokens, device) for part in (train, validation))
    optimiser = Optimiser(model, config, choose_precision(config.precision, device))
    history = History(config.total_steps(len(batches)))
    torch.manual_seed(config.seed)
    if resume:
        history, checkpoint = resume
        torch.set_rng_state(checkpoint["random"])
        for name, tensor in optimiser.state.items():
            tensor.copy_(checkpoint[name])

    done, steps = len(history.losses), history.steps
    stream = chain.from_iterable(batches.epoch(config.seed, n) for n in count(done // len(batches)))
    stream_from_here = islice(stream, done % len(batches), None)
    bar = tqdm(total=steps, initial=done, unit="step", leave=False, disable=not progress)
    started, unread = time.perf_counter() - history.seconds, []
    model.train()
    with bar, sharing_cores(device), deferred_interrupt() as interrupted:
        save(history, _checkpoint(optimiser))
        for step, batch in zip(range(done + 1, steps + 1), stream_from_here):
            unread.append(train_step(model, batch, optimiser, rate_factor(step, steps), loss))
            bar.update()
            stopping = interrupted.is_set()
            validating = step * config.validations % steps < config.validations
            if validating or stopping or step % REPORT_EVERY == 0:
                history.losses += torch.stack(unread).tolist()
                _check_finite(history.losses[-len(unread) :], step)
                bar.set_postfix(loss=f"{history.losses[-1]:.2f}", refresh=False)
                unread = []
            if validating:
                with mixed_precision(device, optimiser.precision):
                    history.validation.append((step, mean_loss(model, held_out)))
                _check_finite([history.validation[-1][1]], step)
            history.seconds = time.perf_counter() - started
            if validating or stopping:
                save(history, _checkpoint(optimiser))
            if stopping:
                break
    model.eval()
    if interrupted.is_set():
        raise Stopped(f"Interrupted after {history!r}.")
    return history


def mixed_precision(device: torch.device, precision: torch.dtype) -> AbstractContextManager[Any]:
    return nullcontext() if precision == torch.float32 else torch.autocast(device.type, precision)


def _checkpoint(optimiser: Optimiser) -> Checkpoint:
    return optimiser.state | {"random": torch.get_rng_state()}


def _check_finite(losses: list[float], step: int) -> None:
    if not all(map(math.isfinite, losses)):
        raise WordByWordError(
            f"the loss stopped being a finite number by step {step}. Lower learning_rate and "
            "matrix_rate; in a model of your own, look for log(0) or a row that is wholly masked"
        )
