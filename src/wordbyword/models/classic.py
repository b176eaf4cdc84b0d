"""The classic translators: a GRU reads the source, and another writes the target.

Each is written out whole, as a learner writes it in lessons 05 and 06.
"""

from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.special_tokens import PAD  # fills out the end of a short sentence

State = tuple[Tensor, ...]


def last_states(outputs: Tensor, lengths: Tensor) -> Tensor:
    """From outputs (B, T, D), each sentence's state after its own last token: (B, D)."""
    return outputs[torch.arange(len(outputs), device=outputs.device), lengths - 1]


class ClassicEncoderDecoder(nn.Module):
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
        context = last_states(memory, (source != PAD).sum(dim=1))  # (B, D)
        return context, context  # the decoder's first hidden state, and the context

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, None]:
        hidden, context = state
        outputs, last = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        features = torch.cat([outputs, context[:, None].expand_as(outputs)], dim=-1)  # (B, T, 2D)
        return features, (last[0], context), None

    def project(self, features: Tensor) -> Any:
        return self.output(features)  # (B, T, V)

    def forward(self, source: Tensor, target_in: Tensor) -> Any:
        features, _, _ = self.decode(target_in, self.encode(source))
        return self.project(features)


class ClassicDotAttention(nn.Module):
    """The same layers, but each step makes its own context from all the encoder's states."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.encoder = nn.GRU(width, width, batch_first=True)
        self.target_embedding = nn.Embedding(target_size, width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(2 * width, target_size)

    def encode(self, source: Tensor) -> State:
        memory, _ = self.encoder(self.source_embedding(source))  # (B, S, D)
        mask = source != PAD  # (B, S)
        return last_states(memory, mask.sum(dim=1)), memory, mask

    def score(self, queries: Tensor, keys: Tensor) -> Any:
        """How well each query (B, T, D) matches each key (B, S, D): (B, T, S)."""
        return queries @ keys.mT / keys.shape[-1] ** 0.5

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        hidden, memory, mask = state
        outputs, last = self.decoder(self.target_embedding(tokens), hidden[None])  # (B, T, D)
        scores = self.score(outputs, memory).masked_fill(~mask[:, None], -torch.inf)
        weights = scores.softmax(dim=-1)  # (B, T, S)
        features = torch.cat([outputs, weights @ memory], dim=-1)  # (B, T, 2D)
        return features, (last[0], memory, mask), weights

    def project(self, features: Tensor) -> Any:
        return self.output(features)  # (B, T, V)

    def forward(self, source: Tensor, target_in: Tensor) -> Any:
        features, _, _ = self.decode(target_in, self.encode(source))
        return self.project(features)


class ClassicAdditiveAttention(ClassicDotAttention):
    """A small network gives the scores, in place of the dot product."""

    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__(source_size, target_size, width)
        self.query = nn.Linear(width, width // 4)
        self.key = nn.Linear(width, width // 4, bias=False)
        self.energy = nn.Linear(width // 4, 1, bias=False)

    def score(self, queries: Tensor, keys: Tensor) -> Any:
        pairs = self.query(queries)[:, :, None] + self.key(keys)[:, None]  # (B, T, S, D/4)
        return self.energy(torch.tanh(pairs))[..., 0]
