"""The recurrent encoder: one vector for each source token, seen in its context."""

import torch
from torch import Tensor, nn

from wordbyword.models.gru import GRU
from wordbyword.models.layers import Dropout, Embedding
from wordbyword.special_tokens import PAD


def flip(x: Tensor, mask: Tensor) -> Tensor:
    """Reverse each sentence of x (B, S, D) and leave its padding at the end."""
    batch, length = mask.shape
    places = torch.arange(length, device=x.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)  # (B, S)
    rows = mirrored + length * torch.arange(batch, device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, rows.flatten()).view(batch, length, -1)


class EncoderLayer(nn.Module):
    """Either way it reads, a GRU meets the padding last, so padding never touches a real token."""

    def __init__(self, width: int, bidirectional: bool) -> None:
        super().__init__()
        self.forwards = GRU(width, width // 2 if bidirectional else width)
        self.backwards = GRU(width, width // 2) if bidirectional else None

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # (B, S, D) -> (B, S, D)
        states: Tensor = self.forwards(x)
        if self.backwards is None:
            return states
        return torch.cat([states, flip(self.backwards(flip(x, mask)), mask)], dim=-1)


class Encoder(nn.Module):
    def __init__(self, size: int, width: int, layers: int, dropout: float, bidirectional: bool):
        super().__init__()
        self.embedding = Embedding(size, width)
        self.layers = nn.ModuleList(EncoderLayer(width, bidirectional) for _ in range(layers))
        self.dropout = Dropout(dropout)

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        mask = source != PAD  # (B, S)
        x = self.dropout(self.embedding(source))  # (B, S, D)
        for layer in self.layers:
            x = x + layer(x, mask)  # keep the word itself beside its context
        return x, mask
