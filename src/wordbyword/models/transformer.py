"""The Transformer: attention and position-wise layers, with no recurrence."""

import torch
from torch import Tensor, nn

from wordbyword.models.attention import attend, dot_scores
from wordbyword.models.interface import Seq2Seq, State
from wordbyword.models.layers import Dropout, Embedding
from wordbyword.special_tokens import PAD


def position_signal(places: Tensor, width: int) -> Tensor:
    """A vector for each place (T,): sines and cosines, from fast to slow. (T, D)"""
    speeds = 10_000 ** -(torch.arange(0, width, 2, device=places.device) / width)
    angles = places[:, None] * speeds
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def causal_mask(new: int, total: int, device: torch.device | None = None) -> Tensor:
    """True where each of the last `new` of `total` positions may look: at itself and earlier."""
    return torch.ones(new, total, dtype=torch.bool, device=device).tril(total - new)


class MultiHeadAttention(nn.Module):
    """Several attentions side by side, each in its own slice of the width."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def split_heads(self, x: Tensor) -> Tensor:  # (B, T, D) -> (B, heads, T, D/heads)
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)

    def remember(self, x: Tensor) -> Tensor:
        """Each position's key and value, side by side: (B, heads, S, 2·D/heads)."""
        return self.split_heads(self.key_value(x))

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = memory.chunk(2, dim=-1)
        context, weights = attend(dot_scores(self.split_heads(self.query(x)), keys), values, mask)
        return self.out(context.transpose(1, 2).flatten(2)), weights  # (B, T, D), (B, heads, T, S)


class Block(nn.Module):
    """Look at your own sentence, then (in the decoder) at the source, then think."""

    def __init__(self, width: int, heads: int, dropout: float, decoder: bool) -> None:
        super().__init__()
        self.own = MultiHeadAttention(width, heads)
        if decoder:
            self.cross = MultiHeadAttention(width, heads)
        self.think = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3 if decoder else 2))
        self.dropout = Dropout(dropout)

    def forward(
        self,
        x: Tensor,
        mask: Tensor,
        past: Tensor | None = None,
        source: tuple[Tensor, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        normed = self.norms[0](x)
        memory = self.own.remember(normed)
        if past is not None:  # keys and values of earlier steps are cached, not made again
            memory = torch.cat([past, memory], dim=2)
        update, weights = self.own(normed, memory, mask)
        x = x + self.dropout(update)
        if source is not None:
            update, weights = self.cross(self.norms[1](x), *source)
            x = x + self.dropout(update)
        return x + self.dropout(self.think(self.norms[-1](x))), memory, weights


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
        self.source_embedding = Embedding(source_size, width)
        self.embedding = Embedding(target_size, width)
        self.encoder = nn.ModuleList(Block(width, heads, dropout, False) for _ in range(layers))
        self.decoder = nn.ModuleList(Block(width, heads, dropout, True) for _ in range(layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def with_positions(self, x: Tensor, start: int) -> Tensor:
        places = torch.arange(start, start + x.shape[1], device=x.device)
        placed: Tensor = self.dropout(x + position_signal(places, x.shape[2]).to(x.dtype))
        return placed

    def encode(self, source: Tensor) -> State:
        mask = (source != PAD)[:, None, None]  # (B, 1, 1, S)
        x = self.with_positions(self.source_embedding(source), 0)  # (B, S, D)
        for block in self.encoder:
            x, _, _ = block(x, mask)
        x = self.encoder_norm(x)
        state = {"mask": mask}
        for i, block in enumerate(self.decoder):
            state[f"source{i}"] = block.cross.remember(x)  # type: ignore[union-attr, operator]
        return state

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        done = state["past0"].shape[2] if "past0" in state else 0
        x = self.with_positions(self.embedding(tokens), done)  # (B, T, D)
        mask = self.target_mask(tokens.shape[1], done + tokens.shape[1], tokens.device)
        state = dict(state)
        for i, block in enumerate(self.decoder):
            source = state[f"source{i}"], state["mask"]
            x, state[f"past{i}"], weights = block(x, mask, state.get(f"past{i}"), source)
        features = self.dropout(self.decoder_norm(x))
        return features, state, weights.mean(dim=1)  # the last block's, averaged over heads

    def target_mask(self, new: int, total: int, device: torch.device) -> Tensor:
        return causal_mask(new, total, device)

    def project(self, features: Tensor) -> Tensor:
        return self.embedding.scores(features)  # (..., V)
