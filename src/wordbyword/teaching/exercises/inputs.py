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


def mask(random: Generator, batch: int, length: int) -> Tensor:
    """True on real tokens. The first sentence is full, and the others are shorter."""
    lengths = np.array([length, *random.integers(1, length, batch - 1)])
    return torch.from_numpy(np.arange(length) < lengths[:, None])


def words(random: Generator, count: int, choices: str = "the cat dog saw") -> list[str]:
    return [str(word) for word in random.choice(choices.split(), count)]
