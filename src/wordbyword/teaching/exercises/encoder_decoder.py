"""Lesson 05."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import mask, tensor


def _ids(random: Generator, n: int, low: int, high: int) -> Tensor:
    return torch.from_numpy(random.integers(low, high, (n, n + 1))) * mask(random, n, n + 1)


def reverse_sentences(ids: Tensor) -> Tensor:
    result = ids.clone()
    for row, length in enumerate((ids != PAD).sum(dim=1)):
        result[row, :length] = ids[row, :length].flip(0)  # the padding stays at the end
    return result


Exercise(
    reverse_sentences,
    lambda random, n: (_ids(random, n, 4, 10),),
    "Find each row's length, and flip only that much of it.",
    {
        "the padding is flipped to the front, so the backward GRU reads it before any word, "
        "and a sentence's states depend on what else is in its batch": lambda ids: ids.flip(1),
        "you reversed the order of the sentences, not of their words": lambda ids: ids.flip(0),
    },
    bug_hunt=True,
)


def summarise(memory: Tensor, mask: Tensor) -> Tensor:
    total = (memory * mask[:, :, None]).sum(dim=1)  # (B, D): padding adds nothing
    return total / mask.sum(dim=1, keepdim=True)  # and is not counted


Exercise(
    summarise,
    lambda random, n: (tensor(random, n, n + 1, 2), mask(random, n, n + 1)),
    "Multiply by mask[:, :, None], sum over the positions, and divide by each sentence's length.",
    {
        "padding leaks into the average": lambda memory, mask: memory.mean(1),
        "padding is zeroed but still counted: divide by each sentence's own length": (
            lambda memory, mask: (memory * mask[..., None]).mean(1)
        ),
        "that is the sum: divide by each sentence's length": (
            lambda memory, mask: (memory * mask[..., None]).sum(1)
        ),
    },
)


def output_shape(source_size: int, target_size: int, width: int) -> tuple[int, int]:
    return width, target_size  # one logit for each token that can be written


Exercise(
    output_shape,
    lambda random, n: (int(random.integers(3000, 4000)), int(random.integers(2000, 3000)), 64 * n),
    "In which language does the decoder write?",
    {
        "the output layer is sized by the source vocabulary. While that is the larger one, "
        "nothing crashes until an id is written that has no token": lambda s, t, d: (d, s),
        "inputs and outputs are swapped: features come in, and logits go out": lambda s, t, d: (
            t,
            d,
        ),
    },
    bug_hunt=True,
)


def masked_loss(logits: Tensor, targets: Tensor) -> Tensor:
    log_p = logits.log_softmax(dim=-1)  # (B, T, V)
    losses = -log_p.gather(-1, targets[:, :, None])[:, :, 0]  # (B, T)
    return losses[targets != PAD].mean()


def _losses(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits.mT, targets, ignore_index=PAD, reduction="none")


Exercise(
    masked_loss,
    lambda random, n: (tensor(random, n, n + 1, 4), _ids(random, n, 1, 4)),
    "Take log_softmax over the last axis, pick each target's entry with gather, and average "
    "where targets != PAD.",
    {
        "padding is scored too, so the model is rewarded for predicting PAD": (
            lambda z, y: F.cross_entropy(z.mT, y)
        ),
        "padding is zeroed but still counted: divide by the number of real tokens": (
            lambda z, y: _losses(z, y).mean()
        ),
        "that is the sum: take the mean over real tokens": lambda z, y: _losses(z, y).sum(),
        "you averaged within each sentence first, which gives short ones' tokens more weight": (
            lambda z, y: (_losses(z, y).sum(1) / (y != PAD).sum(1)).mean()
        ),
        "softmax is applied twice: cross_entropy wants raw logits": (
            lambda z, y: masked_loss(z.softmax(-1), y)
        ),
        "the minus sign is missing": lambda z, y: -masked_loss(z, y),
    },
)


def greedy(scores: Tensor, limit: int) -> list[int]:
    written, last = [], SOS
    for _ in range(limit):
        last = int(scores[last].argmax())  # its own choice is its next input
        if last == EOS:
            break
        written.append(last)
    return written


def _chain(random: Generator, n: int) -> tuple[Any, ...]:
    scores = torch.zeros(n + 4, n + 4)
    path = [SOS, *(4 + random.permutation(n)).tolist(), EOS]
    scores[path[:-1], path[1:]] = 1
    scores[EOS, EOS] = 1
    return scores, 6


Exercise(
    greedy,
    _chain,
    "Keep the last token in a variable. scores[last].argmax() is the next one.",
    {
        "EOS is in your output: it is the signal to stop, and not a word": (
            lambda scores, limit: [*greedy(scores, limit), EOS][:limit]
        ),
        "you do not stop at EOS": lambda scores, limit: (greedy(scores, limit) + [EOS] * limit)[
            :limit
        ],
        "the chosen token is never fed back, so every step sees SOS": (
            lambda scores, limit: greedy(scores, 1) * limit
        ),
        "the limit is ignored: a model that never says EOS would run for ever": (
            lambda scores, limit: greedy(scores, 100)
        ),
    },
)
