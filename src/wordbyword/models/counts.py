"""Bigram models made by counting. Each gives a table: row v, column w holds P(w | v)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordbyword.special_tokens import EOS, SOS

Array = NDArray[Any]


def count_bigrams(previous: Array, following: Array, size: int) -> Array:
    """counts[v, w]: how often token w came directly after token v. (V, V)"""
    return np.bincount(previous * size + following, minlength=size * size).reshape(size, size)


def add_k(counts: Array, k: float) -> Array:
    """Pretend that every bigram was seen k more times than it was."""
    table: Array = (counts + k) / (counts + k).sum(axis=1, keepdims=True)
    return table


def kneser_ney(counts: Array, discount: float = 0.75) -> Array:
    """Take a little from each seen bigram, and share it among words that follow many others."""
    contexts = (counts > 0).sum(axis=0) + 1e-3  # how many different words each word has followed
    continuation = contexts / contexts.sum()  # (V,)
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)  # (V, 1)
    kept = np.maximum(counts - discount, 0) / totals  # (V, V)
    table: Array = kept + (1 - kept.sum(axis=1, keepdims=True)) * continuation
    return table


def perplexity(table: Array, previous: Array, following: Array) -> float:
    """e to the mean loss: as unsure as if choosing evenly among this many tokens."""
    with np.errstate(divide="ignore"):  # a probability of 0 rightly gives infinity
        return float(np.exp(-np.log(table[previous, following]).mean(dtype=np.float64)))


def sample(table: Array, random: np.random.Generator, limit: int = 30) -> list[int]:
    """Write a sentence by drawing each token from the row of the one before."""
    ids = [SOS]
    while ids[-1] != EOS and len(ids) <= limit:
        ids.append(int(random.choice(len(table), p=table[ids[-1]])))
    return [i for i in ids[1:] if i != EOS]
