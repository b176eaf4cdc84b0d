"""Lesson 02."""

from typing import Any

import numpy as np
from numpy.random import Generator

from wordbyword.models.bigram import softmax
from wordbyword.models.counts import Array
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import numbers


def softmax_rows(logits: Array) -> Array:
    e = np.exp(logits - logits.max(axis=1, keepdims=True))  # each row's largest becomes exp(0)
    p: Array = e / e.sum(axis=1, keepdims=True)
    return p


def _rows(e: Array) -> Any:
    return e / e.sum(axis=1, keepdims=True)


Exercise(
    softmax_rows,
    lambda random, n: (numbers(random, 2, n + 1) + [[0], [1000 * (n > 2)]],),
    "Subtract logits.max(axis=1, keepdims=True), exponentiate, and divide by each row's sum.",
    {
        "your columns sum to 1, but it is each row that must": lambda z: softmax_rows(z.T).T,
        "exp overflows on large logits: first subtract each row's maximum": (
            lambda z: _rows(np.exp(z))
        ),
        "you subtracted the maximum of the whole matrix, so a row far below it becomes 0/0: "
        "use each row's own": lambda z: _rows(np.exp(z - z.max())),
    },
)


def gradients(W1: Array, W2: Array, previous: Array, following: Array) -> tuple[Any, ...]:
    wanted = np.arange(len(previous)), following
    h = np.tanh(W1[previous])
    p = softmax(h @ W2)
    loss = -np.log(p[wanted]).sum()
    d_z = p.copy()
    d_z[wanted] -= 1  # p - y
    d_a = (d_z @ W2.T) * (1 - h**2)  # back through W2, then through tanh
    return loss, d_a, h.T @ d_z


def _network(random: Generator, n: int) -> tuple[Any, ...]:
    previous = np.array([1, *random.integers(n + 1, size=n - 1), 1])  # one word comes twice
    following = random.integers(n + 1, size=n + 1)
    return numbers(random, n + 1, n), numbers(random, n, n + 1), previous, following


def _scaled(loss: Any, d_a: Any, d_W2: Any, *arguments: Array) -> tuple[Any, ...]:
    return tuple(a * b for a, b in zip((loss, d_a, d_W2), gradients(*arguments)))


Exercise(
    gradients,
    _network,
    "d_z is p with 1 taken from each row's true word. Then d_W2 = h.T @ d_z, and d_a is "
    "d_z @ W2.T times the slope of tanh.",
    {
        "the slope of tanh, 1 - h**2, is missing from d_a": (
            lambda *a: _scaled(1, np.cosh(a[0][a[2]]) ** 2, 1, *a)
        ),
        "your loss is a mean but your gradients are those of the sum": (
            lambda *a: _scaled(1 / len(a[2]), 1, 1, *a)
        ),
        "your gradients are those of the mean loss, but the loss here is the sum": (
            lambda *a: _scaled(1, 1 / len(a[2]), 1 / len(a[2]), *a)
        ),
        "the probabilities were overwritten by p - y before the loss was read from them": (
            lambda *arguments: _scaled(np.nan, 1, 1, *arguments)
        ),
        "the sign is reversed: the gradient of the logits is p - y, not y - p": (
            lambda *arguments: _scaled(1, -1, -1, *arguments)
        ),
    },
)


def descend(W1: Array, W2: Array, previous: Array, following: Array) -> tuple[Array, Array]:
    h = np.tanh(W1[previous])
    d_z = softmax(h @ W2)
    d_z[np.arange(len(previous)), following] -= 1
    d_a = (d_z @ W2.T) * (1 - h**2)  # every gradient first, from the weights as they were
    W2 -= 0.5 * h.T @ d_z
    np.subtract.at(W1, previous, 0.5 * d_a)  # a repeated word is moved once for each use
    return W1, W2


def _bad_step(early: bool, lossy: bool, W1: Array, W2: Array, v: Array, w: Array) -> Any:
    h = np.tanh(W1[v])
    d_z = softmax(h @ W2) - np.eye(len(W1))[w]
    moved = W2 - 0.5 * h.T @ d_z
    d_a = d_z @ (moved if early else W2).T * (1 - h**2)
    if lossy:
        W1[v] -= 0.5 * d_a
    else:
        np.subtract.at(W1, v, 0.5 * d_a)
    return W1, moved


Exercise(
    descend,
    _network,
    "Reorder two lines, and look up np.subtract.at.",
    {
        "there are two: W2 moves too early, and a repeated word loses an update": (
            lambda *arguments: _bad_step(True, True, *arguments)
        ),
        "W2 is updated before the gradient has gone back through it": (
            lambda *arguments: _bad_step(True, False, *arguments)
        ),
        "W1[previous] -= ... keeps only the last update of a repeated word": (
            lambda *arguments: _bad_step(False, True, *arguments)
        ),
    },
    bug_hunt=True,
)


def learned_log_probabilities(W1: Array, W2: Array) -> Array:
    logits = np.tanh(W1) @ W2
    return np.log(softmax(logits))  # the logits, less one constant for each row


Exercise(
    learned_log_probabilities,
    lambda random, n: _network(random, n)[:2],
    "Logits become probabilities through softmax.",
    {
        "these are raw logits, which differ from log-probabilities by a constant in each row": (
            lambda W1, W2: np.tanh(W1) @ W2
        ),
        "these are probabilities: take their logarithm": lambda W1, W2: softmax(np.tanh(W1) @ W2),
    },
    bug_hunt=True,
)
