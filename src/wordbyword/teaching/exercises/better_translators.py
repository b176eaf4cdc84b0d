"""Lesson 08."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.models.counts import Array
from wordbyword.special_tokens import PAD
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import ids, numbers, one_of, some, tensor


def reverse_sentences(ids: Tensor) -> Tensor:
    result = ids.clone()
    for row, length in enumerate((ids != PAD).sum(dim=1)):
        result[row, :length] = ids[row, :length].flip(0)  # the padding stays at the end
    return result


Exercise(
    reverse_sentences,
    lambda random, n: (ids(random, n, some(random, n + 2, 3), 1, 10),),
    "Find each row's length, and flip only that much of it.",
    {
        "the padding is flipped to the front, so the backward GRU reads it before any word, "
        "and a sentence's states depend on what else is in its batch": lambda ids: ids.flip(1),
        "you reversed the order of the sentences, not of their words": lambda ids: ids.flip(0),
    },
    bug_hunt=True,
)


def paired_differences(a: Array, b: Array, draws: Array) -> Array:
    differences: Array = b[draws].mean(axis=1) - a[draws].mean(axis=1)  # the same draw for both
    return differences


Exercise(
    paired_differences,
    lambda random, n: (
        *random.integers(10, size=(2, n + 1)),
        random.integers(n + 1, size=(some(random, n + 2, 2), n + 1)),
    ),
    "a[draws] has a row for each resample. Average along each row.",
    {
        "the sign is reversed: it is b minus a": lambda a, b, draws: paired_differences(
            b, a, draws
        ),
        "only b is resampled, so the pairing is lost and hard sentences no longer cancel": (
            lambda a, b, draws: b[draws].mean(1) - a.mean()
        ),
        "you averaged across the resamples, not within each": (
            lambda a, b, draws: (b - a)[draws].mean(0)
        ),
    },
)


def dropout(x: Tensor, noise: Tensor, p: float, training: bool) -> Tensor:
    if not training:  # scoring uses the whole network
        return x
    return x * (noise >= p) / (1 - p)  # scaled, so that the expected value is still x


def _noisy(random: Generator, n: int) -> tuple[Any, ...]:
    noise = torch.tensor([0.05, *random.integers(8, size=n) / 8], dtype=torch.float32)  # with ties
    return tensor(random, n + 1), noise, one_of(random, 0.25, 0.5, 0.75), n % 2 == 1


Exercise(
    dropout,
    _noisy,
    "One of the arguments is never read.",
    {
        "dropout is left on when scoring, so translations are random and worse": (
            lambda x, noise, p, training: dropout(x, noise, p, True)
        ),
        "dropout is declared but never applied": lambda x, noise, p, training: x,
        "the survivors are not scaled up, so values are larger in scoring than in training": (
            lambda x, noise, p, training: x * (noise >= p) if training else x
        ),
    },
    bug_hunt=True,
    gradients=True,
)


def nearest(vectors: Array, word: int) -> int:
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = directions @ directions[word]
    cosines[word] = -np.inf  # every word is most like itself
    return int(cosines.argmax())


Exercise(
    nearest,
    lambda random, n: (
        numbers(random, 2 * n, 3) * random.integers(1, 9, (2 * n, 1)),
        some(random, n + 1, 0),
    ),
    "Scale every row to length 1. Then a dot product is a cosine.",
    {
        "the word itself is returned: leave it out": lambda vectors, word: word,
        "you used dot products, which favour long vectors: divide by the lengths": (
            lambda v, word: np.where(np.arange(len(v)) == word, -np.inf, v @ v[word]).argmax()
        ),
        "that is the least similar word: a large cosine means near": (
            lambda v, word: (v @ v[word] / np.linalg.norm(v, axis=1)).argmin()
        ),
    },
)
