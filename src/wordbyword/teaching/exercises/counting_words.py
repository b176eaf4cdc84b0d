"""Lesson 01."""

import numpy as np

from wordbyword.models.counts import Array
from wordbyword.teaching.exercise import Exercise


def count_pairs(previous: Array, following: Array, size: int) -> Array:
    counts = np.zeros((size, size))
    for v, w in zip(previous, following):
        counts[v, w] += 1  # the row is the word just read
    return counts


Exercise(
    count_pairs,
    lambda random, n: (random.integers(n, size=3 * n), random.integers(n, size=3 * n), n),
    "Start from np.zeros((size, size)), and loop over zip(previous, following).",
    {
        "rows and columns are swapped: the row is the earlier word": (
            lambda v, w, size: count_pairs(w, v, size)
        ),
        "a pair that occurs twice is counted once: counts[previous, following] += 1 does not "
        "accumulate repeats, so use a loop or np.add.at": (
            lambda v, w, size: count_pairs(v, w, size).clip(max=1)
        ),
    },
)


def smoothed_table(counts: Array, k: float) -> Array:
    padded = counts + k
    table: Array = padded / padded.sum(axis=1, keepdims=True)  # keepdims: one total for each row
    return table


Exercise(
    smoothed_table,
    lambda random, n: (random.integers(6, size=(n, n)) + np.eye(n, dtype=int), 0.5),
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
)


def perplexity_of(probabilities: Array) -> float:
    loss = -np.log(probabilities).mean()
    return float(np.exp(loss))


Exercise(
    perplexity_of,
    lambda random, n: (random.integers(1, 10, n) / 10,),
    "Three steps: minus the logarithm of each, the mean of those, and np.exp of that.",
    {
        "you summed the losses, so a longer text scores worse: take their mean": (
            lambda p: 1 / p.prod()
        ),
        "the minus sign is missing": lambda p: 1 / perplexity_of(p),
        "that is the mean loss: perplexity is its exponential": lambda p: -np.log(p).mean(),
        "the logarithm is to base 2 but the exponential is to base e": (
            lambda p: np.exp(-np.log2(p).mean())
        ),
        "you averaged the probabilities: average their logarithms": lambda p: 1 / p.mean(),
    },
)
