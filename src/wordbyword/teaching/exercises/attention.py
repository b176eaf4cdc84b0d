"""Lesson 06."""

import math

import torch
from torch import Tensor

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import mask, tensor


def score(queries: Tensor, keys: Tensor) -> Tensor:
    products = queries @ keys.transpose(1, 2)  # (B, T, D) @ (B, D, S)
    return products / math.sqrt(keys.shape[-1])


Exercise(
    score,
    lambda random, n: (tensor(random, n - 1, n, n + 2), tensor(random, n - 1, n + 1, n + 2)),
    "One batched product does it: swap the last two axes of keys, then divide.",
    {
        "the scores are not divided by √D": lambda q, k: q @ k.mT,
        "you divided by D, not by its square root": lambda q, k: q @ k.mT / k.shape[-1],
        "you divided by the square root of a sentence's length: D is the last axis": (
            lambda q, k: q @ k.mT / k.shape[1] ** 0.5
        ),
        "queries and keys are swapped: there should be a row for each query": lambda q, k: score(
            k, q
        ),
        "your scores ignore the encoder states: the queries are matched with themselves": (
            lambda q, k: score(q, q)
        ),
    },
)


def attention_weights(scores: Tensor, mask: Tensor) -> Tensor:
    scores = scores.masked_fill(~mask[:, None, :], -torch.inf)  # exp(-inf) is exactly 0
    return scores.softmax(dim=-1)  # the last axis is the source


def _masked(scores: Tensor, mask: Tensor, value: float = -1e9) -> Tensor:
    return scores.masked_fill(~mask[:, None], value)


Exercise(
    attention_weights,
    lambda random, n: (tensor(random, n - 1, n, n + 1), mask(random, n, n + 1)[1:]),
    "Which axis has one entry for each source token?",
    {
        "your weights sum to 1 over the batch, not over the source; with one sentence in the "
        "batch, every weight is 1": lambda s, m: _masked(s, m).softmax(0),
        "your weights sum to 1 over the target, not over the source": (
            lambda s, m: _masked(s, m).softmax(1)
        ),
        "padding gets weight: the mask is not used": lambda s, m: s.softmax(-1),
        "you masked after the softmax, so the weights no longer sum to 1": (
            lambda s, m: s.softmax(-1) * m[:, None]
        ),
        "padding's score is set to 0, but exp(0) is 1: use minus infinity": (
            lambda s, m: _masked(s, m, 0).softmax(-1)
        ),
    },
    bug_hunt=True,
)


def additive_score(query: Tensor, keys: Tensor, W: Tensor, U: Tensor, v: Tensor) -> Tensor:
    return torch.tanh(query @ W + keys @ U) @ v  # the query's part is added to every key's


Exercise(
    additive_score,
    lambda random, n: tuple(tensor(random, *s) for s in [(n,), (n + 1, n), (n, 2), (n, 2), (2,)]),
    "query @ W is one row and keys @ U has S rows: broadcasting adds the one to each.",
    {
        "without tanh, the query adds the same amount to every score, and softmax cancels it": (
            lambda q, k, W, U, v: (q @ W + k @ U) @ v
        ),
        "your scores ignore the encoder states, so they cannot depend on the source": (
            lambda q, k, W, U, v: (q @ W).tanh() @ v
        ),
        "your scores ignore the query, so every step would look at the same place": (
            lambda q, k, W, U, v: (k @ U).tanh() @ v
        ),
        "W and U are swapped": lambda q, k, W, U, v: additive_score(q, k, U, W, v),
    },
)
