"""The neural bigram in NumPy: one-hot word → tanh layer → softmax, with gradients by hand.

There are three ways to the same gradient of the summed loss, each faster than the one before.
"""

import numpy as np

from wordbyword.models.counts import Array


def initial_weights(size: int, width: int, random: np.random.Generator) -> tuple[Array, Array]:
    W1 = random.standard_normal((size, width)) / np.sqrt(size)  # each by its number of rows
    W2 = random.standard_normal((width, size)) / np.sqrt(width)
    return W1, W2


def softmax_rows(logits: Array) -> Array:
    e = np.exp(logits - logits.max(axis=1, keepdims=True))  # each row's largest becomes exp(0)
    p: Array = e / e.sum(axis=1, keepdims=True)
    return p


def learned_log_probabilities(W1: Array, W2: Array) -> Array:
    logits = np.tanh(W1) @ W2  # (V, V)
    return np.log(softmax_rows(logits))  # the logits, less one constant for each row


def one_hot_gradients(
    W1: Array, W2: Array, previous: Array, following: Array
) -> tuple[float, Array, Array]:
    """As the equations are written: the summed loss, and its gradients for W1 and W2."""
    x = (previous[:, None] == np.arange(len(W1))).astype(W1.dtype)  # (N, V), one-hot
    y = (following[:, None] == np.arange(len(W1))).astype(W1.dtype)  # (N, V), one-hot
    h = np.tanh(x @ W1)  # (N, D)
    p = softmax_rows(h @ W2)  # (N, V)
    loss = -np.log((p * y).sum(axis=1)).sum()
    d_z = p - y
    d_a = (d_z @ W2.T) * (1 - h**2)  # (N, D)
    return loss, x.T @ d_a, h.T @ d_z


def gradients(
    W1: Array, W2: Array, previous: Array, following: Array
) -> tuple[float, Array, Array]:
    wanted = np.arange(len(previous)), following  # in each row, the word that came
    h = np.tanh(W1[previous])  # a one-hot row times W1 is a row of W1
    p = softmax_rows(h @ W2)
    loss = -np.log(p[wanted]).sum()
    p[wanted] -= 1  # the loss has been read, so p may now become p - y
    d_a = (p @ W2.T) * (1 - h**2)  # back through W2, then through tanh
    return loss, d_a, h.T @ p


def count_gradients(W1: Array, W2: Array, counts: Array) -> tuple[Array, Array]:
    """The whole corpus at once: all the bigrams that start alike share one row of p."""
    h = np.tanh(W1)  # (V, D)
    d_z = softmax_rows(h @ W2)  # (V, V)
    d_z *= counts.sum(axis=1, keepdims=True)  # the counts that the model expects,
    d_z -= counts  # minus those that were seen
    return (d_z @ W2.T) * (1 - h**2), h.T @ d_z
