"""Lesson 03."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import mask, tensor


def rnn_step(x: Tensor, h: Tensor, W: Tensor, U: Tensor) -> Tensor:
    return torch.tanh(x @ W + h @ U)


Exercise(
    rnn_step,
    lambda random, n: tuple(tensor(random, *s) for s in [(n - 1, 3), (n - 1, n), (3, n), (n, n)]),
    "Two matrix products, one sum, and one torch.tanh around it all.",
    {
        "the old state is ignored, so nothing is remembered": lambda x, h, W, U: (x @ W).tanh(),
        "tanh is missing, so the state can grow without limit": lambda x, h, W, U: x @ W + h @ U,
        "tanh goes around the whole sum": lambda x, h, W, U: (x @ W).tanh() + h @ U,
        "U is transposed": lambda x, h, W, U: rnn_step(x, h, W, U.T),
    },
)


def gru_step(from_x: Tensor, from_h: Tensor, h: Tensor) -> Tensor:
    x_r, x_u, x_n = from_x.chunk(3, dim=-1)
    h_r, h_u, h_n = from_h.chunk(3, dim=-1)
    r = torch.sigmoid(x_r + h_r)  # how much of the past the candidate may see
    u = torch.sigmoid(x_u + h_u)  # how much of the old state to keep
    n = torch.tanh(x_n + r * h_n)
    return u * h + (1 - u) * n


def _gates(random: Generator, n: int) -> tuple[Any, ...]:
    return tensor(random, n - 1, 3 * n), tensor(random, n - 1, 3 * n), tensor(random, n - 1, n)


def _gru_with(candidate: Any, blend: Any = torch.lerp) -> Any:
    def step(from_x: Tensor, from_h: Tensor, h: Tensor) -> Any:
        r, u, _ = (from_x + from_h).sigmoid().chunk(3, dim=-1)
        return blend(candidate(from_x.chunk(3, -1)[2], from_h.chunk(3, -1)[2], r), h, u)

    return step


Exercise(
    gru_step,
    _gates,
    "Each gate is torch.sigmoid of its two parts added. The reset gate multiplies h_n alone.",
    {
        "u and 1 - u are swapped: u is the share of the old state that is kept": (
            _gru_with(lambda x, h, r: (x + r * h).tanh(), lambda n, h, u: torch.lerp(h, n, u))
        ),
        "the reset gate is never used": _gru_with(lambda x, h, r: (x + h).tanh()),
        "the reset gate multiplies the input's part too, but it gates only the state's": (
            _gru_with(lambda x, h, r: (r * (x + h)).tanh())
        ),
        "the candidate needs tanh, not sigmoid: a state may be negative": (
            _gru_with(lambda x, h, r: (x + r * h).sigmoid())
        ),
    },
)


def last_states(outputs: Tensor, lengths: Tensor) -> Tensor:
    return outputs[torch.arange(len(outputs)), lengths - 1]  # one position for each sentence


Exercise(
    last_states,
    lambda random, n: (tensor(random, n, n + 1, 2), mask(random, n, n + 1).sum(1)),
    "Index with two tensors: torch.arange(len(outputs)) for the sentence, another for "
    "the position.",
    {
        "you took the last column, which for a short sentence is the state after its padding": (
            lambda outputs, lengths: outputs[:, -1]
        ),
        "off by one: a sentence of length n ends at position n - 1": (
            lambda outputs, lengths: last_states(outputs, lengths + 1)
        ),
        "every sentence got every length: index the first axis with torch.arange, not ':'": (
            lambda outputs, lengths: outputs[:, lengths - 1]
        ),
    },
)
