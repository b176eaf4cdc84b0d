"""Two ways to train the NumPy bigram, and the tools for checking on them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from wordbyword.models.bigram import count_gradients, gradients
from wordbyword.models.counts import Array
from wordbyword.text.monolingual import bigrams


def one_thread() -> Any:
    """A second thread gains little on products so small, and on a shared machine it costs much."""
    return threadpool_limits(1, "blas")


def sgd_epoch(
    W1: Array, W2: Array, sentences: Iterable[list[int]], rate: float
) -> tuple[Array, Array, list[float]]:
    losses = []
    for sentence in sentences:
        previous, following = bigrams([sentence])
        loss, d_a, d_W2 = gradients(W1, W2, previous, following)
        np.subtract.at(W1, previous, rate * d_a)  # a repeated word is moved once for each use
        W2 -= rate * d_W2
        losses.append(loss / len(previous))
    return W1, W2, losses


def adam_step(
    w: Array, g: Array, m: Array, s: Array, t: int, rate: float, beta1: float, beta2: float
) -> tuple[Array, Array, Array]:
    m = beta1 * m + (1 - beta1) * g
    s = beta2 * s + (1 - beta2) * g**2
    direction = m / (1 - beta1**t)  # both averages are corrected for having started at zero
    size = np.sqrt(s / (1 - beta2**t))
    return w - rate * direction / (size + 1e-8), m, s


def train_on_counts(
    W1: Array, W2: Array, counts: Array, update: Callable[..., tuple[Array, ...]] = adam_step
) -> Iterator[tuple[Array, Array]]:
    """Adam on the whole corpus. It yields the weights after each step, for as long as asked."""
    counts = counts.astype(W1.dtype)
    m1, s1, m2, s2 = (np.zeros_like(w) for w in (W1, W1, W2, W2))
    for t in count(1):
        rate = 0.09 / (1 + t / 25)  # large steps at first, and smaller ones later
        d_W1, d_W2 = count_gradients(W1, W2, counts)
        W1, m1, s1 = update(W1, d_W1, m1, s1, t, rate, 0.5, 0.99)
        W2, m2, s2 = update(W2, d_W2, m2, s2, t, rate, 0.5, 0.99)
        yield W1.copy(), W2.copy()


def numerical_gradient(loss: Callable[[], float], weights: Array, nudge: float = 1e-5) -> Array:
    """Slow and sure: move each weight a little both ways, and see what the loss does."""
    gradient = np.zeros_like(weights)
    for place in np.ndindex(weights.shape):
        value = weights[place]
        weights[place] = value + nudge
        above = loss()
        weights[place] = value - nudge
        gradient[place] = (above - loss()) / (2 * nudge)
        weights[place] = value
    return gradient


def moving_average(values: Iterable[float], beta: float) -> list[float]:
    average, smoothed = 0.0, []
    for t, value in enumerate(values, start=1):
        average = beta * average + (1 - beta) * value
        smoothed.append(average / (1 - beta**t))  # corrected for having started at zero
    return smoothed
