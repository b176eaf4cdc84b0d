"""Lesson 09."""

import torch
from torch import Tensor

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import tensor


def self_attention(x: Tensor, W_q: Tensor, W_k: Tensor, W_v: Tensor) -> Tensor:
    queries, keys, values = x @ W_q, x @ W_k, x @ W_v
    scores = queries @ keys.T / keys.shape[-1] ** 0.5  # (S, S)
    result: Tensor = scores.softmax(dim=-1) @ values
    return result


Exercise(
    self_attention,
    lambda random, n: (tensor(random, n + 1, n), *tensor(random, 3, n, n)),
    "It is lesson 06's attention, with queries, keys and values all made from x.",
    {
        "the scores are not divided by √D": (
            lambda x, q, k, v: self_attention(x, q * len(q) ** 0.5, k, v)
        ),
        "your weights sum to 1 over the queries, not over the keys": (
            lambda x, q, k, v: (x @ q @ (x @ k).T / len(q) ** 0.5).softmax(0) @ x @ v
        ),
        "you averaged x itself: average the values, x @ W_v": (
            lambda x, q, k, v: self_attention(x, q, k, torch.eye(len(v)))
        ),
        "queries and keys are swapped": lambda x, q, k, v: self_attention(x, k, q, v),
    },
)


def split_heads(x: Tensor, heads: int) -> Tensor:
    batch, length, width = x.shape
    sliced = x.reshape(batch, length, heads, width // heads)  # cut the last axis, and only that
    return sliced.transpose(1, 2)


Exercise(
    split_heads,
    lambda random, n: (torch.arange(2 * n * (n + 1)).view(1, n + 1, 2 * n), 2),
    "Reshape to (B, T, heads, D / heads), and only then move the axes.",
    {
        "reshaping straight to the final shape mixes up positions and heads": (
            lambda x, heads: x.reshape(len(x), heads, x.shape[1], -1)
        ),
        "the slices are right, but the heads axis must come before the positions": (
            lambda x, heads: x.reshape(*x.shape[:2], heads, -1)
        ),
    },
    bug_hunt=True,
)


def may_look(new: int, total: int) -> Tensor:
    places = torch.arange(total)
    askers = places[total - new :, None]  # the new tokens are the last ones
    return places <= askers


Exercise(
    may_look,
    lambda random, n: (n + 1 if n % 2 == 0 else int(random.integers(1, n)), n + 1),
    "Row i belongs to position total - new + i. Compare that with torch.arange(total).",
    {
        "this works in training, where new equals total, but in decoding it hides the cached "
        "positions, so training and decoding differ": lambda new, total: torch.ones(
            new, total
        ).tril(),
        "a position may not see itself, so the first has nothing at all to look at": (
            lambda new, total: torch.ones(new, total).tril(total - new - 1)
        ),
        "the mask is inverted: True means 'may look'": lambda new, total: ~may_look(new, total),
        "each position sees the future and not the past": (
            lambda new, total: torch.ones(new, total).triu(total - new)
        ),
    },
)
