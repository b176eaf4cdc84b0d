"""The classic translators: a GRU reads the source, and another writes the target."""

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project
from wordbyword.special_tokens import PAD  # fills out the end of a short sentence


class ClassicEncoderDecoder(Seq2Seq):
    """The encoder's last state is the context: all that the decoder learns of the source."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.encoder = nn.GRU(width, width, batch_first=True)
        self.target_embedding = nn.Embedding(target_size, width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(width, target_size)

    def encode(self, source: Tensor) -> Tensor:
        memory, _ = self.encoder(self.source_embedding(source))  # (B, S, D)
        return last_state(memory, source)

    def decode(self, tokens: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, None]:
        states, _ = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        return states, states[:, -1].contiguous(), None

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(features)  # (..., V)
        return logits


class ClassicDotAttention(Seq2Seq):
    """The same, but each decoder state also looks back at every encoder state."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.encoder = nn.GRU(width, width, batch_first=True)
        self.target_embedding = nn.Embedding(target_size, width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.combine = nn.Linear(2 * width, width)
        self.output = nn.Linear(width, target_size)

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        memory, _ = self.encoder(self.source_embedding(source))  # (B, S, D)
        return last_state(memory, source), memory, source != PAD

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """How well each query (B, T, D) matches each key (B, S, D): (B, T, S)."""
        scores: Tensor = queries @ keys.mT / keys.shape[-1] ** 0.5
        return scores

    def decode(
        self, tokens: Tensor, state: tuple[Tensor, Tensor, Tensor]
    ) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor], Tensor]:
        hidden, memory, mask = state
        states, _ = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        scores = self.score(states, memory).masked_fill(~mask[:, None], -torch.inf)
        weights = scores.softmax(dim=-1)  # (B, T, S)
        context = weights @ memory  # (B, T, D)
        features = torch.tanh(self.combine(torch.cat([states, context], dim=-1)))
        return features, (states[:, -1].contiguous(), memory, mask), weights

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(features)  # (..., V)
        return logits


class ClassicAdditiveAttention(ClassicDotAttention):
    """A small network gives the scores, in place of the dot product."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__(source_size, target_size, width)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.energy = nn.Linear(width, 1, bias=False)

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        pairs = self.query(queries)[:, :, None] + self.key(keys)[:, None]  # (B, T, S, D)
        scores: Tensor = self.energy(torch.tanh(pairs))[..., 0]
        return scores


def last_state(memory: Tensor, source: Tensor) -> Tensor:
    """Each sentence's state (B, D) after its own last token, before any padding."""
    lengths = (source != PAD).sum(dim=1)
    return memory[torch.arange(len(source), device=source.device), lengths - 1]
