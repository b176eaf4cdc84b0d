"""What the training loop and the search ask of a translation model."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor, nn

# Whatever a model must remember between steps: a tensor, or a tuple or dictionary of them.
# Every tensor has the batch as its first axis, so that a search can drop, copy and reorder
# sentences without knowing what the tensors mean.
State = Any


class Seq2Seq(nn.Module, ABC):
    """Any module with these three methods can be trained, decoded and scored."""

    @abstractmethod
    def encode(self, source: Tensor) -> State:
        """Read source ids (B, S) into a first state."""

    @abstractmethod
    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor | None]:
        """Read target ids (B, T): features (B, T, D), the next state, any weights (B, T, S)."""

    @abstractmethod
    def project(self, features: Tensor) -> Tensor:
        """Turn features (..., D) into a score for each target token (..., V)."""

    def forward(self, source: Tensor, target_in: Tensor) -> Tensor:
        """Teacher forcing: logits (B, T, V) for every next token, given the true ones before."""
        features, _, _ = self.decode(target_in, self.encode(source))
        return self.project(features)
