"""Lesson 02."""

from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.random import Generator

from wordbyword.models.bigram import (
    gradients,
    initial_weights,
    learned_log_probabilities,
    softmax_rows,
)
from wordbyword.models.counts import Array
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import extreme, numbers, one_of, some
from wordbyword.text.monolingual import bigrams
from wordbyword.training.bigram import adam_step, moving_average, sgd_epoch


def _rows(e: Array) -> Any:
    return e / e.sum(axis=1, keepdims=True)


def _logits(random: Generator, n: int) -> tuple[Array]:
    rows = some(random, n, 2)
    apart = 1000 * (n > 2) * (np.arange(rows)[:, None] - 1)
    return (numbers(random, rows, some(random, n + 1, 2)) * 3 * extreme(n) + apart,)


Exercise(
    softmax_rows,
    _logits,
    "Subtract logits.max(axis=1, keepdims=True), exponentiate, and divide by each row's sum.",
    {
        "your columns sum to 1, but it is each row that must": lambda z: softmax_rows(z.T).T,
        "your whole matrix sums to 1, but each row must: give sum an axis": (
            lambda z: (e := np.exp(z - z.max(axis=1, keepdims=True))) / e.sum()
        ),
        "exp overflows on large logits: first subtract each row's maximum": (
            lambda z: _rows(np.exp(z))
        ),
        "you subtracted the maximum of the whole matrix, so a row far below it becomes 0/0: "
        "use each row's own": lambda z: _rows(np.exp(z - z.max())),
        "you subtracted each row's minimum, so a row with a wide spread still overflows": (
            lambda z: _rows(np.exp(z - z.min(axis=1, keepdims=True)))
        ),
    },
)


def draws_small_random_weights(answer: Any) -> None:
    """both matrices are random, centred on 0, and of the stated shape and spread"""
    for size, width in [(400, 25), (900, 100)]:
        drawn = answer(size, width, np.random.default_rng(0))
        assert isinstance(drawn, tuple | list) and len(drawn) == 2, "Return W1 and W2."
        for name, W, shape in zip(["W1", "W2"], drawn, [(size, width), (width, size)]):
            assert isinstance(W, np.ndarray), f"{name} should be a NumPy array."
            assert W.shape == shape, f"{name} should have shape {shape}, not {W.shape}."
            spread = shape[0] ** -0.5
            assert abs(W.mean()) < 0.1 * spread, f"{name} should be as often negative as positive."
            assert abs(W.std() / spread - 1) < 0.1, (
                f"{name} has {shape[0]} rows, so its standard deviation should be {spread:.3f}, "
                f"and it is {W.std():.3f}."
            )


def uses_the_generator(answer: Any) -> None:
    """the generator that it is given decides the weights"""
    first, again, other = (answer(5, 3, np.random.default_rng(seed)) for seed in (0, 0, 1))
    for a, b, c in zip(first, again, other):
        assert (a == b).all() and (a != c).any(), "Draw from `random`, the argument."


Exercise(
    initial_weights,
    hint="random.standard_normal((rows, columns)) / np.sqrt(rows), once for each matrix.",
    behaviours=[draws_small_random_weights, uses_the_generator],
)


def network(random: Generator, n: int) -> tuple[Any, ...]:
    size, width = some(random, n + 2, 3), some(random, n, 2)
    previous = np.array([1, *random.integers(size, size=n - 1), 1])  # one word comes twice
    following = random.integers(size, size=n + 1)
    return numbers(random, size, width), numbers(random, width, size), previous, following


def _scaled(loss: Any, d_a: Any, d_W2: Any, *arguments: Array) -> tuple[Any, ...]:
    return tuple(a * b for a, b in zip((loss, d_a, d_W2), gradients(*arguments)))


def _every_column(W1: Array, W2: Array, previous: Array, following: Array) -> Any:
    p = softmax_rows((h := np.tanh(W1[previous])) @ W2)
    loss = -np.log(p[:, following]).sum()
    p[:, following] -= 1
    return loss, (p @ W2.T) * (1 - h**2), h.T @ p


Exercise(
    gradients,
    network,
    "d_z is p with 1 taken from each row's true word. Then d_W2 = h.T @ d_z, and d_a is "
    "d_z @ W2.T times the slope of tanh.",
    {
        "p[:, following] takes every true word in every row: index the rows with np.arange": (
            _every_column
        ),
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
    parts=["the loss", "d_a", "the gradient for W2"],
)


def descend(W1: Array, W2: Array, previous: Array, following: Array, rate: float) -> Any:
    h = np.tanh(W1[previous])
    d_z = softmax_rows(h @ W2)
    d_z[np.arange(len(previous)), following] -= 1
    d_a = (d_z @ W2.T) * (1 - h**2)  # every gradient first, from the weights as they were
    W2 -= rate * h.T @ d_z
    np.subtract.at(W1, previous, rate * d_a)  # a repeated word is moved once for each use
    return W1, W2


def _bad_step(early: bool, lossy: bool, *arguments: Any) -> Any:
    W1, W2, v, w, rate = arguments
    h = np.tanh(W1[v])
    d_z = softmax_rows(h @ W2) - np.eye(len(W1))[w]
    moved = W2 - rate * h.T @ d_z
    d_a = d_z @ (moved if early else W2).T * (1 - h**2)
    if lossy:
        W1[v] -= rate * d_a
    else:
        np.subtract.at(W1, v, rate * d_a)
    return W1, moved


Exercise(
    descend,
    lambda random, n: (*network(random, n), one_of(random, 0.5, 0.1, 1)),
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
    parts=["W1", "W2"],
    may_change=["W1", "W2"],
)


def _corpus(random: Generator, n: int) -> tuple[Any, ...]:
    sentences = [[4, *random.integers(4, 6, some(random, 3)).tolist(), 4] for _ in range(n)]
    return numbers(random, 6, 2), numbers(random, 2, 6), sentences, one_of(random, 0.1, 0.3)


def _lossy_epoch(W1: Array, W2: Array, sentences: list[list[int]], rate: float) -> Any:
    losses = []
    for v, w in (bigrams([sentence]) for sentence in sentences):
        losses.append(gradients(W1, W2, v, w)[0] / len(v))
        W1, W2 = _bad_step(False, True, W1, W2, v, w, rate)
    return W1, W2, losses


def _divided_by(count: Any, W1: Array, W2: Array, sentences: list[list[int]], rate: float) -> Any:
    *weights, losses = sgd_epoch(W1, W2, sentences, rate)
    return *weights, [loss * (len(s) + 1) / count(s) for loss, s in zip(losses, sentences)]


Exercise(
    sgd_epoch,
    _corpus,
    "For each sentence: bigrams([sentence]), then gradients, then np.subtract.at for W1 and -= for "
    "W2, and append loss / len(previous).",
    {
        "W1[previous] -= ... keeps only the last update of a repeated word": _lossy_epoch,
        "you step uphill: subtract the gradient": lambda W1, W2, s, rate: sgd_epoch(
            W1, W2, s, -rate
        ),
        "the learning rate is never used": lambda W1, W2, s, rate: sgd_epoch(W1, W2, s, 1),
        "the losses are sums: divide each by its sentence's number of bigrams": partial(
            _divided_by, lambda sentence: 1
        ),
        "a sentence has one more bigram than it has words: divide by len(previous)": partial(
            _divided_by, len
        ),
        "only the first sentence is used: is `return` inside the loop?": (
            lambda W1, W2, s, rate: sgd_epoch(W1, W2, s[:1], rate)
        ),
    },
    parts=["W1", "W2", "the list of losses"],
    may_change=["W1", "W2"],
)


def _fed_back(values: list[float], beta: float) -> list[float]:
    def step(average: float, new: tuple[int, float]) -> float:
        return (beta * average + (1 - beta) * new[1]) / (1 - beta ** new[0])

    return list(accumulate(enumerate(values, 1), step, initial=0.0))[1:]


Exercise(
    moving_average,
    lambda random, n: (
        random.integers(1, 9, n + 1).astype(float).tolist(),
        one_of(random, 0.5, 0.9, 0.99),
    ),
    "Keep the plain average in a variable, and correct only the copy that goes into the list.",
    {
        "it is not corrected for starting at zero: divide by 1 - beta**t": (
            lambda v, b: [a * (1 - b**t) for t, a in enumerate(moving_average(v, b), 1)]
        ),
        "beta and 1 - beta are swapped: beta is the share of the old average that is kept": (
            lambda v, b: moving_average(v, 1 - b)
        ),
        "the corrected value is carried to the next step: carry the plain average": _fed_back,
    },
    compare=list,
)


def _averages(random: Generator, n: int) -> tuple[Any, ...]:
    w, g, m, s = numbers(random, 4, n) * (np.arange(n) != 4)  # one weight has never had a gradient
    settings = one_of(random, 0.1, 0.5), one_of(random, 0.5, 0.9), one_of(random, 0.8, 0.99)
    scale = 1e-6 if n == 6 else 1  # as a rare word's gradient may be
    return w, g * scale, m * scale, (s * scale) ** 2, some(random, n), *settings


def _corrected(*arguments: Any) -> Any:
    (w, m, s), (t, _, beta1, beta2) = adam_step(*arguments), arguments[4:]
    return w, m / (1 - beta1**t), s / (1 - beta2**t)


Exercise(
    adam_step,
    _averages,
    "Update m and s first. Correct copies of both for the step, and return the uncorrected ones.",
    {
        "the averages are not corrected for starting at zero": (
            lambda w, g, m, s, t, *rest: adam_step(w, g, m, s, 10**6, *rest)
        ),
        "you return the corrected averages, and the next step needs the plain ones": _corrected,
        "you step uphill: subtract": lambda w, g, m, s, t, r, *b: adam_step(w, g, m, s, t, -r, *b),
    },
    parts=["w", "m", "s"],
    may_change=["w", "m", "s"],
)

Exercise(
    learned_log_probabilities,
    lambda random, n: network(random, n)[:2],
    "Logits become probabilities through softmax.",
    {
        "these are raw logits, which differ from log-probabilities by a constant in each row": (
            lambda W1, W2: np.tanh(W1) @ W2
        ),
        "these are probabilities: take their logarithm": lambda W1, W2: softmax_rows(
            np.tanh(W1) @ W2
        ),
    },
    bug_hunt=True,
)
