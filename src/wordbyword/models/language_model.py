"""A GRU language model: a decoder with nothing to translate."""

from torch import Tensor, nn

from wordbyword.models.gru import GRU
from wordbyword.models.interface import Seq2Seq, State
from wordbyword.models.layers import Dropout, Embedding


class LanguageModel(Seq2Seq):
    def __init__(self, size: int, width: int = 128, dropout: float = 0.0) -> None:
        super().__init__()
        self.embedding = Embedding(size, width)
        self.gru = GRU(width, width)
        self.out = nn.Sequential(Dropout(dropout), nn.Linear(width, width), nn.LayerNorm(width))

    def encode(self, source: Tensor) -> State:
        """There is no source, so every sentence starts from zeros."""
        return {
            "hidden": self.embedding.weight.new_zeros(len(source), self.embedding.embedding_dim)
        }

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, None]:
        states = self.gru(self.embedding(tokens), state["hidden"])  # (B, T, D)
        return self.out(states), {"hidden": states[:, -1]}, None

    def project(self, features: Tensor) -> Tensor:
        return self.embedding.scores(features)  # (..., V)
