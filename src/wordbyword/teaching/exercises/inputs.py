"""Small random inputs that are easy to read when a check fails."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.models.counts import Array


def numbers(random: Generator, *shape: int) -> Array:
    return random.normal(size=shape).round(1)


def tensor(random: Generator, *shape: int) -> Tensor:
    return torch.tensor(numbers(random, *shape), dtype=torch.float32)


def some(random: Generator, most: int, least: int = 1) -> int:
    """A size that is drawn afresh, so that no answer can rely on two being equal."""
    return int(random.integers(least, most + 1))


def one_of(random: Generator, *choices: float) -> float:
    return choices[random.integers(len(choices))]


def extreme(n: int) -> int:
    """A factor that, in the larger trials, makes exp overflow."""
    return 400 if n > 5 else 1


def mask(random: Generator, batch: int, length: int) -> Tensor:
    """True on real tokens. One sentence is full, and the others are shorter."""
    lengths = random.permutation([length, *random.integers(1, length, batch - 1)])
    return torch.from_numpy(np.arange(length) < lengths[:, None])


def ids(random: Generator, batch: int, length: int, low: int, high: int) -> Tensor:
    """A padded batch."""
    drawn = torch.from_numpy(random.integers(low, high, (batch, length)))
    return drawn * mask(random, batch, length)


def words(random: Generator, count: int, choices: str = "the cat dog saw") -> list[str]:
    return [str(word) for word in random.choice(choices.split(), count)]
