"""Lesson 01."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from wordbyword.models.counts import Array
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import one_of, some
from wordbyword.teaching.exercises.toolkit import chances


def count_pairs(previous: Array, following: Array, size: int) -> Array:
    counts = np.zeros((size, size))
    for v, w in zip(previous, following):
        counts[v, w] += 1  # the row is the word just read
    return counts


def keeps_up_with_a_corpus(answer: Any) -> None:
    """it goes through the pairs once, and not once for each entry of the table"""
    pairs = np.zeros(40_000, dtype=int)
    assert answer(pairs, pairs, 2000)[0, 0] == len(pairs), "A large count comes out wrong."


Exercise(
    count_pairs,
    lambda random, n: (
        *random.integers(n, size=(2, some(random, 4 * n, 4))),
        some(random, n + 1, n),
    ),
    "Start from np.zeros((size, size)), and loop over zip(previous, following).",
    {
        "rows and columns are swapped: the row is the earlier word": (
            lambda v, w, size: count_pairs(w, v, size)
        ),
        "a pair that occurs twice is counted once: counts[previous, following] += 1 does not "
        "accumulate repeats, so use a loop or np.add.at": (
            lambda v, w, size: count_pairs(v, w, size).clip(max=1)
        ),
        "`size` is ignored, but the last ids of a vocabulary may never occur": (
            lambda v, w, size: count_pairs(v, w, max(*v, *w) + 1)
        ),
    },
    behaviours=[keeps_up_with_a_corpus],
)


def smoothed_table(counts: Array, k: float) -> Array:
    padded = counts + k
    table: Array = padded / padded.sum(axis=1, keepdims=True)  # keepdims: one total for each row
    return table


def _counts(random: Generator, n: int) -> tuple[Any, ...]:
    counts = random.integers(6, size=(n, n)).astype((float, int)[random.integers(2)])
    counts[0] *= n < 5  # a word that was never read
    return counts, one_of(random, 0.5, 1, 0.01, 3)


def keeps_up_with_a_vocabulary(answer: Any) -> None:
    """it works on whole arrays, and not on one entry at a time"""
    for k in (1, 2, 3):
        assert math.isclose(answer(np.zeros((2000, 2000)), k)[0, 0], 1 / 2000, rel_tol=1e-4)


Exercise(
    smoothed_table,
    _counts,
    "Add k first. Then divide each row by its own new sum, with axis=1 and keepdims=True.",
    {
        "your columns sum to 1, but it is each row that must": lambda c, k: (
            smoothed_table(c.T, k).T
        ),
        "the row totals are spread along the wrong axis: sum with keepdims=True": (
            lambda c, k: (c + k) / (c + k).sum(1)
        ),
        "you added k to the counts but not to the totals, so rows sum to more than 1": (
            lambda c, k: (c + k) / c.sum(1, keepdims=True)
        ),
        "you added k to each total once, but it was added to every one of the V entries": (
            lambda c, k: (c + k) / (c.sum(1, keepdims=True) + k)
        ),
        "your whole table sums to 1, but each row must": lambda c, k: (c + k) / (c + k).sum(),
    },
    behaviours=[keeps_up_with_a_vocabulary],
)


def perplexity_of(probabilities: Array) -> float:
    loss = -np.log(probabilities).mean()
    return float(np.exp(loss))


def _with_a_zero(random: Generator, n: int) -> tuple[Array]:
    (probabilities,) = chances(random, n)
    probabilities[0] *= n != 5
    return (probabilities,)


Exercise(
    perplexity_of,
    _with_a_zero,
    "Three steps: minus the logarithm of each, the mean of those, and np.exp of that.",
    {
        "you summed the losses, so a longer text scores worse: take their mean": (
            lambda p: 1 / p.prod()
        ),
        "you multiplied the probabilities, and a long product rounds to 0: add their logarithms": (
            lambda p: p.prod() ** (-1 / len(p))
        ),
        "math.log refuses a probability of 0, which the real run will meet: np.log gives -inf": (
            lambda p: math.exp(-sum(map(math.log, p)) / len(p))
        ),
        "the minus sign is missing": lambda p: np.exp(np.log(p).mean()),
        "that is the mean loss: perplexity is its exponential": lambda p: -np.log(p).mean(),
        "the logarithm is to base 2 but the exponential is to base e": (
            lambda p: np.exp(-np.log2(p).mean())
        ),
        "you averaged the probabilities: average their logarithms": lambda p: 1 / p.mean(),
    },
)
