"""What the training loop and the search ask of a model."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

# Whatever a model must remember between steps. Every tensor has the batch as its first axis,
# so that a search can drop, copy and reorder sentences without knowing what the tensors mean.
State = dict[str, Tensor]


class Seq2Seq(nn.Module, ABC):
    """Write these three methods, and the course can train, decode and score your model."""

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
