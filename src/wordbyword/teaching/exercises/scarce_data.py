"""Lesson 08b."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.models.counts import Array
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import numbers, one_of, some, tensor, words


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


def _vectors(random: Generator, n: int) -> tuple[Any, ...]:
    vectors, word = (
        numbers(random, 2 * n, 3) * random.integers(1, 9, (2 * n, 1)),
        some(random, n + 1, 0),
    )
    if n == 3:  # all the others point away from it
        vectors = np.abs(vectors) * np.where(np.arange(2 * n) == word, -1, 1)[:, None]
    return vectors, word


Exercise(
    nearest,
    _vectors,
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


def back_translated(
    targets: list[str], translate_back: Callable[[list[str]], list[str]]
) -> list[tuple[str, str]]:
    return list(zip(translate_back(targets), targets))  # a made-up source, and a real target


def shouted(sentences: list[str]) -> list[str]:
    """Stands in for a translator."""
    return [sentence.upper() for sentence in sentences]


Exercise(
    back_translated,
    lambda random, n: ([" ".join(words(random, 2)) for _ in range(n)], shouted),
    "A pair is (source, target). Which of the two did a person write?",
    {
        "the pairs are the wrong way round, so the model would learn to write the machine's "
        "mistakes, and in the wrong language": lambda t, back: list(zip(t, back(t))),
        "the real sentence is on both sides, which teaches copying": lambda t, back: list(
            zip(t, t)
        ),
    },
    bug_hunt=True,
)
