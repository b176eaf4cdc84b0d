"""The Transformer: attention and feed-forward layers, with no recurrence.

Each part normalises its input, and adds its result to it. The target embedding is also the
output layer ("tied weights").
"""

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project
from wordbyword.special_tokens import PAD  # fills out the end of a short sentence

State = dict[str, Tensor]


def position_signal(places: Tensor, width: int) -> Tensor:
    """A vector for each place (T,): sines and cosines, from fast to slow. (T, D)"""
    speeds = 10_000 ** -(torch.arange(0, width, 2, device=places.device) / width)
    angles = places[:, None] * speeds
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def causal_mask(length: int) -> Tensor:
    """(T, T): True where the position of a row may look, which is at itself and earlier."""
    return torch.ones(length, length, dtype=torch.bool).tril()


class MultiHeadAttention(nn.Module):
    """Several attentions side by side, each in its own slice of the width."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """x (B, T, D) looks at memory (B, S, D), wherever the mask is True."""
        queries = self.split_heads(self.query(x))
        keys = self.split_heads(self.key(memory))
        values = self.split_heads(self.value(memory))
        return self.attend(queries, keys, values, mask)

    def split_heads(self, x: Tensor) -> Tensor:  # (B, T, D) -> (B, heads, T, D/heads)
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        scores = queries @ keys.mT / keys.shape[-1] ** 0.5  # (B, heads, T, S)
        weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
        context = (weights @ values).transpose(1, 2).flatten(2)  # (B, T, D)
        return self.output(context), weights


def feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(width, heads)
        self.feed_forward = feed_forward(width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # (B, S, D) -> (B, S, D)
        normed = self.norm1(x)
        x = x + self.dropout(self.self_attention(normed, normed, mask)[0])
        return x + self.dropout(self.feed_forward(self.norm2(x)))  # type: ignore[no-any-return]


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(width, heads)
        self.cross_attention = MultiHeadAttention(width, heads)
        self.feed_forward = feed_forward(width)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, x: Tensor, mask: Tensor, memory: Tensor, source_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next x (B, T, D), and the weights on the source (B, heads, T, S)."""
        normed = self.norm1(x)
        x = x + self.dropout(self.self_attention(normed, normed, mask)[0])
        context, weights = self.cross_attention(self.norm2(x), memory, source_mask)
        x = x + self.dropout(context)
        x = x + self.dropout(self.feed_forward(self.norm3(x)))
        return x, weights


class Transformer(Seq2Seq):
    def __init__(
        self,
        source_size: int,
        target_size: int,
        width: int = 128,
        layers: int = 2,
        dropout: float = 0.0,
        heads: int = 4,
    ) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.target_embedding = nn.Embedding(target_size, width)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.weight, std=0.5 * width**-0.5)
        self.encoder = nn.ModuleList(EncoderLayer(width, heads, dropout) for _ in range(layers))
        self.decoder = nn.ModuleList(DecoderLayer(width, heads, dropout) for _ in range(layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, target_size, bias=False)
        self.output.weight = self.target_embedding.weight

    def with_positions(self, x: Tensor, start: int = 0) -> Tensor:  # (B, T, D) -> (B, T, D)
        _, length, width = x.shape
        signal = position_signal(torch.arange(start, start + length, device=x.device), width)
        placed: Tensor = self.dropout(x * width**0.5 + signal.to(x.dtype))
        return placed

    def target_mask(self, length: int, device: torch.device) -> Tensor:
        with device:
            return causal_mask(length)

    def encode(self, source: Tensor) -> State:
        mask = (source != PAD)[:, None, None]  # (B, 1, 1, S)
        x = self.with_positions(self.source_embedding(source))  # (B, S, D)
        for layer in self.encoder:
            x = layer(x, mask)
        return {"memory": self.encoder_norm(x), "mask": mask, "tokens": source[:, :0]}

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        """Read the new tokens together with all the earlier ones, and answer for the new."""
        so_far = torch.cat([state["tokens"], tokens], dim=1)
        new, total = tokens.shape[1], so_far.shape[1]
        mask = self.target_mask(total, tokens.device)
        x = self.with_positions(self.target_embedding(so_far))  # (B, total, D)
        for layer in self.decoder:
            x, weights = layer(x, mask, state["memory"], state["mask"])
        features = self.dropout(self.decoder_norm(x[:, -new:]))  # (B, T, D)
        weights = weights[:, :, -new:].mean(dim=1)  # the last layer's, averaged over heads
        return features, state | {"tokens": so_far}, weights

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(features)  # (..., V)
        return logits
