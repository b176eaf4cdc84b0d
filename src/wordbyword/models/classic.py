"""The classic translators: a GRU reads the source, and another writes the target."""

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project
from wordbyword.special_tokens import PAD  # fills out the end of a short sentence

State = tuple[Tensor, ...]


class ClassicEncoderDecoder(Seq2Seq):
    """The encoder's last state is the context: all that the decoder learns of the source."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.encoder = nn.GRU(width, width, batch_first=True)
        self.target_embedding = nn.Embedding(target_size, width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(2 * width, target_size)

    def encode(self, source: Tensor) -> State:
        memory, _ = self.encoder(self.source_embedding(source))  # (B, S, D)
        context = last_state(memory, source)  # (B, D)
        return context, context  # the decoder's first hidden state, and the context

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor | None]:
        hidden, context = state
        outputs, last = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        features = torch.cat([outputs, context[:, None].expand_as(outputs)], dim=-1)  # (B, T, 2D)
        return features, (last[0], context), None

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(features)  # (..., V)
        return logits


class ClassicDotAttention(ClassicEncoderDecoder):
    """The same layers, but each step makes its own context from all the encoder's states."""

    def encode(self, source: Tensor) -> State:
        memory, _ = self.encoder(self.source_embedding(source))  # (B, S, D)
        return last_state(memory, source), memory, source != PAD

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """How well each query (B, T, D) matches each key (B, S, D): (B, T, S)."""
        scores: Tensor = queries @ keys.mT / keys.shape[-1] ** 0.5
        return scores

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        hidden, memory, mask = state
        outputs, last = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        scores = self.score(outputs, memory).masked_fill(~mask[:, None], -torch.inf)
        weights = scores.softmax(dim=-1)  # (B, T, S)
        features = torch.cat([outputs, weights @ memory], dim=-1)  # (B, T, 2D)
        return features, (last[0], memory, mask), weights


class ClassicAdditiveAttention(ClassicDotAttention):
    """A small network gives the scores, in place of the dot product."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__(source_size, target_size, width)
        self.query = nn.Linear(width, width // 4)
        self.key = nn.Linear(width, width // 4, bias=False)
        self.energy = nn.Linear(width // 4, 1, bias=False)

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        pairs = self.query(queries)[:, :, None] + self.key(keys)[:, None]  # (B, T, S, D/4)
        scores: Tensor = self.energy(torch.tanh(pairs))[..., 0]
        return scores


def last_state(memory: Tensor, source: Tensor) -> Tensor:
    """Each sentence's state (B, D) after its own last token, before any padding."""
    lengths = (source != PAD).sum(dim=1)
    return memory[torch.arange(len(source), device=source.device), lengths - 1]
