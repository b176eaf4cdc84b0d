"""Lesson 00."""

from typing import Any

import numpy as np
from numpy.random import Generator

from wordbyword.models.counts import Array
from wordbyword.teaching.comparing import same
from wordbyword.teaching.display import note, table
from wordbyword.teaching.edition import say
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import numbers, some

_SELF_TEST = {
    "Arrays and axes": (3,),
    "Broadcasting": (4, 3),
    "Indexing": [30, 40],
    "Matrix products": (5, 7),
    "Probability": 0.1,
    "Logarithms": -6,
    "Partial derivatives": 12,
}


def self_test(*answers: Any) -> None:
    """Mark the seven questions that open the lesson, and say which sections to read."""
    if all(answer is None for answer in answers):
        return note("Put your answers in place of the Nones, and run this cell again.")
    right = [same(answer, wanted) for answer, wanted in zip(answers, _SELF_TEST.values())]
    rows = [
        (i + 1, say(name), say("skip it" if ok else "read it"))
        for i, (name, ok) in enumerate(zip(_SELF_TEST, right))
    ]
    table(["question", "section", "you may"], rows)


def row_shares(counts: Array) -> Array:
    shares: Array = counts / counts.sum(axis=1, keepdims=True)  # (R, C) / (R, 1)
    return shares


Exercise(
    row_shares,
    lambda random, n: (random.integers(1, 9, (n, some(random, n + 1, 2))),),
    "counts.sum(axis=1, keepdims=True) is a column that holds each row's total.",
    {
        "your columns sum to 1, but it is each row that must": lambda c: row_shares(c.T).T,
        "the totals have shape (R,), so they are lined up with the columns: use keepdims=True": (
            lambda c: c / c.sum(axis=1)
        ),
        "you divided by the total of the whole table: give sum an axis": lambda c: c / c.sum(),
        "the shares were stored in an array of whole numbers, which rounds them down: make a new "
        "array by dividing the whole matrix at once": lambda c: row_shares(c).astype(int),
    },
)


def pick(matrix: Array, columns: Array) -> Array:
    picked: Array = matrix[np.arange(len(matrix)), columns]  # row 0, row 1, ..., each with its own
    return picked


def _choices(random: Generator, n: int) -> tuple[Any, ...]:
    width = some(random, n + 2, 2)
    return numbers(random, n, width), random.integers(width, size=n)


Exercise(
    pick,
    _choices,
    "Index with two arrays: np.arange(len(matrix)) for the rows, and columns.",
    {
        "every row got every column: index the rows with np.arange, not with ':'": (
            lambda matrix, columns: matrix[:, columns]
        ),
        "one index alone picks whole rows": lambda matrix, columns: matrix[columns],
    },
)


def layer(x: Array, W: Array, b: Array) -> Array:
    y: Array = np.tanh(x @ W + b)  # (N, I) @ (I, O) + (O,)
    return y


def _layer(random: Generator, n: int) -> tuple[Any, ...]:
    inputs, outputs = some(random, n + 1), some(random, n + 1)
    return numbers(random, n, inputs), numbers(random, inputs, outputs), numbers(random, outputs)


Exercise(
    layer,
    _layer,
    "x @ W has a row for each example, and broadcasting adds b to every row.",
    {
        "tanh is missing": lambda x, W, b: x @ W + b,
        "b is added after tanh, but it belongs inside": lambda x, W, b: np.tanh(x @ W) + b,
        "b is never added": lambda x, W, b: np.tanh(x @ W),
        "* multiplies entry by entry: the matrix product is @": lambda x, W, b: np.tanh(x * W + b),
    },
)


def log_probability(probabilities: Array) -> float:
    return float(np.log(probabilities).sum())


def chances(random: Generator, n: int) -> tuple[Array]:
    """In the larger trials, so many that their product is 0 to a computer."""
    return (random.integers(1, 11, n if n < 6 else 2000) / 10,)


Exercise(
    log_probability,
    chances,
    "The logarithm of a product is the sum of the logarithms.",
    {
        "you multiplied first, and a long product rounds to 0: take the logarithms first": (
            lambda p: np.log(p.prod())
        ),
        "you added the probabilities: add their logarithms": lambda p: np.log(p.sum()),
        "that is base 10: use the natural logarithm, np.log": lambda p: np.log10(p).sum(),
    },
)


def slopes(w: float, b: float, x: float, y: float) -> tuple[float, float]:
    error = w * x + b - y
    return 2 * error * x, 2 * error  # the outer slope, times the slope of the error


Exercise(
    slopes,
    lambda random, n: tuple(numbers(random, 4).tolist()),
    "Call the bracket d. Then L = d², so the slope of L is 2d times the slope of d.",
    {
        "the slope by w lacks the inner slope, x": lambda *a: (slopes(*a)[1],) * 2,
        "the 2 that comes from the square is missing": lambda *a: [s / 2 for s in slopes(*a)],
        "the signs are reversed: the bracket is wx + b - y": lambda *a: [-s for s in slopes(*a)],
    },
    parts=["the slope by w", "the slope by b"],
)
