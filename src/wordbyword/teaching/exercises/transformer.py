"""Lesson 09: the functions of the Transformer."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.models.transformer import causal_mask, position_signal
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import some, tensor


def self_attention(x: Tensor, W_q: Tensor, W_k: Tensor, W_v: Tensor) -> Tensor:
    queries, keys, values = x @ W_q, x @ W_k, x @ W_v
    scores = queries @ keys.T / keys.shape[-1] ** 0.5  # (S, S)
    result: Tensor = scores.softmax(dim=-1) @ values
    return result


Exercise(
    self_attention,
    lambda random, n: (
        tensor(random, some(random, n + 2, 2), n),
        *(tensor(random, n, n) for _ in range(3)),
    ),
    "It is lesson 06's attention, with queries, keys and values all made from x.",
    {
        "the scores are not divided by √D": (
            lambda x, q, k, v: self_attention(x, q * len(q) ** 0.5, k, v)
        ),
        "you divided by a fixed √2: read D from the shape": (
            lambda x, q, k, v: self_attention(x, q * (len(q) / 2) ** 0.5, k, v)
        ),
        "you divided by the square root of the sentence's length: D is the last axis": (
            lambda x, q, k, v: self_attention(x, q * (len(q) / len(x)) ** 0.5, k, v)
        ),
        "your weights sum to 1 over the queries, not over the keys": (
            lambda x, q, k, v: (x @ q @ (x @ k).T / len(q) ** 0.5).softmax(0) @ x @ v
        ),
        "you averaged x itself: average the values, x @ W_v": (
            lambda x, q, k, v: self_attention(x, q, k, torch.eye(len(v)))
        ),
        "queries and keys are swapped": lambda x, q, k, v: self_attention(x, k, q, v),
    },
    gradients=True,
)


def split_heads(x: Tensor, heads: int) -> Tensor:
    batch, length, width = x.shape
    sliced = x.reshape(batch, length, heads, width // heads)  # cut the last axis, and only that
    return sliced.transpose(1, 2)


def _numbered(random: Generator, n: int) -> tuple[Any, ...]:
    heads = some(random, n, 2)
    shape = some(random, n - 1), some(random, n + 1, 2), heads * some(random, 3, 2)
    return torch.arange(float(shape[0] * shape[1] * shape[2])).view(shape), heads


Exercise(
    split_heads,
    _numbered,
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
    gradients=True,
)


def _sines_only(places: Tensor, width: int) -> Tensor:
    return position_signal(places, width)[:, : width // 2]


Exercise(
    position_signal,
    lambda random, n: (
        torch.arange(some(random, n + 2, 2)) + 3 * (n > 4),
        2 * some(random, n + 1, 2),
    ),
    "speeds has width / 2 entries, and places[:, None] * speeds is a table of angles.",
    {
        "the cosines are missing": _sines_only,
        "sines and cosines alternate. That works as well, but here all the sines come first": (
            lambda p, w: torch.stack(position_signal(p, w).chunk(2, -1), -1).flatten(1)
        ),
    },
)

Exercise(
    causal_mask,
    lambda random, n: (some(random, n + 1, 2),),
    "Compare a row of positions with a column of them, or look up tril.",
    {
        "a position may not see itself, so the first has nothing at all to look at": (
            lambda length: causal_mask(length).tril(-1)
        ),
        "the mask is inverted: True means 'may look'": lambda length: ~causal_mask(length),
        "each position sees the future and not the past": lambda length: causal_mask(length).T,
    },
    name="may_look",
)
