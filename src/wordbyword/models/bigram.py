"""The neural bigram in NumPy: one-hot word → tanh layer → softmax, with gradients by hand."""

import numpy as np

from wordbyword.models.counts import Array


def softmax(logits: Array) -> Array:
    """Each row as probabilities. Taking away the row's own maximum keeps exp in range."""
    p: Array = logits - logits.max(axis=-1, keepdims=True)
    np.exp(p, out=p)
    p /= p.sum(axis=-1, keepdims=True)
    return p


class BigramNetwork:
    """Three ways to the same gradient of the summed loss, each faster than the one before."""

    def __init__(self, size: int, width: int = 100, seed: int = 0, dtype: type = np.float32):
        random = np.random.default_rng(seed)
        self.W1: Array = (random.standard_normal((size, width)) / np.sqrt(size)).astype(dtype)
        self.W2: Array = (random.standard_normal((width, size)) / np.sqrt(width)).astype(dtype)

    def table(self) -> Array:
        """P(w | v) for every pair of tokens. (V, V)"""
        return softmax(np.tanh(self.W1) @ self.W2)

    def one_hot_gradients(self, previous: Array, following: Array) -> tuple[float, Array, Array]:
        """As the equations are written: the loss, and its gradients for W1 and W2."""
        x, y = np.zeros((2, len(previous), len(self.W1)), self.W1.dtype)  # (N, V) each
        x[np.arange(len(x)), previous] = y[np.arange(len(y)), following] = 1
        h = np.tanh(x @ self.W1)  # (N, D)
        p = softmax(h @ self.W2)  # (N, V)
        loss = -np.log((p * y).sum(axis=1)).sum()
        d_logits = p - y
        d_a = (d_logits @ self.W2.T) * (1 - h**2)  # (N, D)
        return float(loss), x.T @ d_a, h.T @ d_logits

    def row_gradients(self, previous: Array, following: Array) -> tuple[float, Array, Array]:
        """The indexing trick. W1's gradient comes as one row for each entry of `previous`."""
        wanted = np.arange(len(previous)), following
        h = np.tanh(self.W1[previous])  # a one-hot row times W1 is a row of W1
        p = softmax(h @ self.W2)
        loss = -np.log(p[wanted]).sum()
        p[wanted] -= 1  # the loss has been read, so p may now become p - y
        return float(loss), (p @ self.W2.T) * (1 - h**2), h.T @ p

    def count_gradients(self, counts: Array) -> tuple[Array, Array]:
        """The whole corpus at once: all the bigrams that start alike share one row of p."""
        h = np.tanh(self.W1)  # (V, D)
        d_logits = softmax(h @ self.W2)  # (V, V)
        d_logits *= counts.sum(axis=1, keepdims=True)  # the counts that the model expects,
        d_logits -= counts  # minus those that were seen
        return (d_logits @ self.W2.T) * (1 - h**2), h.T @ d_logits
