"""BERT: the Transformer's encoder alone. Its weights come from pre-training, done elsewhere."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordbyword.special_tokens import PAD, SOS


class Bert(nn.Module):
    """Positions are learned, and each LayerNorm comes after its part. There is no dropout."""

    def __init__(self, size: int, layers: int, width: int = 384, heads: int = 12) -> None:
        super().__init__()
        self.embedding, self.positions = nn.Embedding(size, width), nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, F.gelu, 1e-12, True)
            for _ in range(layers)
        )

    def forward(self, ids: Tensor, real: Tensor) -> Tensor:
        """A vector for each token (B, S), seen in its context: (B, S, D). `real` is not padding."""
        places = torch.arange(ids.shape[1], device=ids.device)
        x: Tensor = self.norm(self.embedding(ids) + self.positions(places))
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=~real)
        return x


class PretrainedEmbedding(nn.Module):
    """Takes the place of a translator's source embedding, and adds BERT's vectors to it."""

    def __init__(self, bert: Bert, own: nn.Embedding) -> None:
        super().__init__()
        self.own, self.bert = own, bert
        self.adapter = nn.Linear(bert.embedding.embedding_dim, own.embedding_dim)
        self.scale = nn.Buffer(own.weight.detach().std())  # the size that the translator expects
        nn.init.zeros_(own.weight)  # so that a word that training never shows has BERT's alone

    def read(self, source: Tensor) -> Tensor:
        ids = F.pad(source, (1, 0), value=SOS)
        states: Tensor = self.bert(ids, ids != PAD)[:, 1:]
        return states

    def forward(self, source: Tensor) -> Tensor:  # (B, S) -> (B, S, D)
        states = self.read(source)
        adapted = self.adapter(F.layer_norm(states, states.shape[2:]))
        return self.own(source) + adapted * self.scale  # type: ignore[no-any-return]
