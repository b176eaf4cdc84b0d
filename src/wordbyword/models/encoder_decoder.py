"""The GRU encoder-decoder: the whole source must pass through one vector."""

import torch
from torch import Tensor, nn

from wordbyword.models.encoder import Encoder
from wordbyword.models.gru import GRU
from wordbyword.models.interface import Seq2Seq, State
from wordbyword.models.layers import Dropout, Embedding


class DecoderLayer(nn.Module):
    """A GRU over the target so far, mixed with a context that comes from the source."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gru = GRU(width, width)
        self.mix = nn.Linear(2 * width, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def read(self, x: Tensor, hidden: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor | None]:
        """The GRU's states (B, T, D), a context for each, and no attention weights."""
        states = self.gru(x, hidden)
        context = state["summary"][:, None].expand_as(states)  # the same at every step
        return states, context, None

    def forward(
        self, x: Tensor, hidden: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        states, context, weights = self.read(x, hidden, state)
        mixed = self.mix(self.dropout(torch.cat([states, context], dim=-1)))  # (B, T, D)
        return self.norm(mixed), states[:, -1], weights


class EncoderDecoder(Seq2Seq):
    layer_type = DecoderLayer

    def __init__(
        self,
        source_size: int,
        target_size: int,
        width: int = 128,
        layers: int = 1,
        dropout: float = 0.0,
        bidirectional: bool = True,
    ) -> None:
        super().__init__()
        self.encoder = Encoder(source_size, width, layers, dropout, bidirectional)
        self.bridge = nn.Linear(width, layers * width)
        self.embedding = Embedding(target_size, width)
        self.layers = nn.ModuleList(self.layer_type(width, dropout) for _ in range(layers))
        self.dropout = Dropout(dropout)

    def encode(self, source: Tensor) -> State:
        return self.summarise(*self.encoder(source))

    def summarise(self, memory: Tensor, mask: Tensor) -> State:
        """Average the memory (B, S, D), padding aside, and start the decoder from that."""
        summary = (memory * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)  # (B, D)
        hidden = self.bridge(summary).tanh().view(len(summary), len(self.layers), -1)
        return {"summary": summary, "hidden": hidden}  # hidden: (B, layers, D)

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor | None]:
        x = self.dropout(self.embedding(tokens))  # (B, T, D)
        hidden = []
        for i, layer in enumerate(self.layers):
            output, last, weights = layer(x, state["hidden"][:, i], state)
            x = (x + output) / 2 if i else output  # a further layer refines the one below
            hidden.append(last)
        return self.dropout(x), state | {"hidden": torch.stack(hidden, dim=1)}, weights

    def project(self, features: Tensor) -> Tensor:
        return self.embedding.scores(features)  # (..., V)
