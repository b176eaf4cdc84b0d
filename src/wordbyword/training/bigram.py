"""Two ways to train the NumPy bigram, and the tools for checking on them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from wordbyword.models.bigram import BigramNetwork
from wordbyword.models.counts import Array
from wordbyword.text.monolingual import bigrams

Gradients = Callable[[BigramNetwork, Array, Array], tuple[float, Array, Array]]


def train_per_sentence(
    network: BigramNetwork,
    sentences: list[list[int]],
    rate: float = 0.01,
    seed: int = 0,
    gradients: Gradients = BigramNetwork.row_gradients,
    progress: bool = True,
) -> list[float]:
    """One epoch of gradient descent, a sentence a step. Gives each step's loss per token."""
    losses = []
    order = np.random.default_rng(seed).permutation(len(sentences))
    # A second thread gains little on products so small, and on a shared machine it costs dearly.
    with threadpool_limits(1, "blas"):
        for i in tqdm(order, unit="sentence", leave=False, disable=not progress):
            previous, following = bigrams([sentences[i]])
            loss, d_rows, d_W2 = gradients(network, previous, following)
            np.subtract.at(network.W1, previous, rate * d_rows)  # a repeated word counts each time
            network.W2 -= np.multiply(d_W2, rate, out=d_W2)
            losses.append(loss / len(previous))
    return losses


def train_on_counts(network: BigramNetwork, counts: Array, rate: float = 0.09) -> Iterator[int]:
    """Adam on the whole corpus, at a falling rate. Yields after each step, for as long as asked."""
    counts = counts.astype(network.W1.dtype)
    weights = network.W1, network.W2
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    for step in count(1):
        for w, grad, mean, square in zip(weights, network.count_gradients(counts), means, squares):
            mean += 0.5 * (grad - mean)
            square += 0.01 * (grad**2 - square)
            size = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            w -= rate / (1 + step / 25) * mean / (1 - 0.5**step) / size
        yield step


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


def smooth(losses: Sequence[float], decay: float = 0.99) -> list[float]:
    """A moving average, corrected for having started at zero."""
    average, smoothed = 0.0, []
    for step, loss in enumerate(losses, 1):
        average = decay * average + (1 - decay) * loss
        smoothed.append(average / (1 - decay**step))
    return smoothed
