"""GPT: the Transformer's decoder, with no encoder and so no cross-attention.

Its details are GPT-2's, so that GPT-2's own weights fit it.
"""

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project
from wordbyword.special_tokens import PAD  # fills out the end of a short sentence

State = dict[str, Tensor]


def rotate(x: Tensor, places: Tensor) -> Tensor:
    """Turn each pair of numbers in x (..., T, d) by an angle that grows with its place (..., T)."""
    half = x.shape[-1] // 2
    angles = places[..., None] * 10_000 ** -(torch.arange(half, device=x.device) / half)
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x[..., :half], x[..., half:]
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


class SelfAttention(nn.Module):
    """Multi-head attention within one sequence. One layer makes queries, keys and values."""

    def __init__(self, width: int, heads: int, rotary: bool) -> None:
        super().__init__()
        self.heads, self.rotary = heads, rotary
        self.three = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, places: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        queries, keys, values = self.parts(x, places)
        return self.attend(queries, keys, values, mask)

    def parts(self, x: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From x (B, T, D), the queries, keys and values, each (B, heads, T, D/heads)."""
        split = self.three(x).unflatten(2, (3 * self.heads, -1)).transpose(1, 2)
        queries, keys, values = split.chunk(3, dim=1)
        if self.rotary:
            queries, keys = rotate(queries, places), rotate(keys, places)
        return queries, keys, values

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        scores = queries @ keys.mT / keys.shape[-1] ** 0.5  # (B, heads, queries, keys)
        weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
        return self.output((weights @ values).transpose(1, 2).flatten(2)), weights


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float, rotary: bool) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = SelfAttention(width, heads, rotary)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, places: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The next x (B, T, D), and the attention weights (B, heads, T, T)."""
        context, weights = self.attention(self.norm1(x), places, mask)
        x = x + self.dropout(context)
        return x + self.dropout(self.feed_forward(self.norm2(x))), weights


class GPT(nn.Module):
    """A language model. Its positions are "learned", up to `longest`, or "rotary"."""

    def __init__(
        self,
        size: int,
        width: int = 128,
        layers: int = 2,
        dropout: float = 0.0,
        heads: int = 4,
        positions: str = "learned",
        longest: int = 1024,
    ) -> None:
        super().__init__()
        rotary = positions == "rotary"
        self.embedding = nn.Embedding(size, width)
        self.positions = None if rotary else nn.Embedding(longest, width)
        for part in self.children():
            nn.init.normal_(part.get_parameter("weight"), std=0.5 * width**-0.5)
        self.blocks = nn.ModuleList(Block(width, heads, dropout, rotary) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, size, bias=False)
        self.output.weight = self.embedding.weight

    def with_positions(self, x: Tensor, places: Tensor) -> Tensor:
        """Learned positions are added here. Rotary ones act later, inside each attention."""
        return x if self.positions is None else x + self.positions(places)

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Logits (B, T, V) after each of the tokens (B, T). The state is all the tokens so far."""
        so_far = tokens if state is None else torch.cat([state, tokens], dim=1)
        places = torch.arange(so_far.shape[1], device=tokens.device)
        x = self.with_positions(self.embedding(so_far), places)
        for block in self.blocks:
            x, _ = block(x, places, places <= places[:, None])
        return self.output(self.norm(x[:, -tokens.shape[1] :])), so_far


class PromptedGPT(Seq2Seq):
    """A GPT that translates: the source is its prompt, and the translation its continuation."""

    def __init__(
        self,
        source_size: int,
        target_size: int,
        width: int = 128,
        layers: int = 2,
        dropout: float = 0.0,
        heads: int = 4,
        positions: str = "rotary",
    ) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)  # more rows for the GPT's table
        nn.init.normal_(self.source_embedding.weight, std=0.5 * width**-0.5)
        self.scale = width**0.5
        self.gpt = GPT(target_size, width, layers, dropout, heads, positions, longest=2048)

    def encode(self, source: Tensor) -> State:
        """There is no encoder. The prompt is only kept, with a note of which tokens are real."""
        return {
            "x": self.source_embedding(source) * self.scale,
            "real": source != PAD,
            "source": source,
        }

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        so_far = torch.cat(
            [state["x"], self.gpt.embedding(tokens) * self.scale], dim=1
        )  # (B, S + T, D)
        real, places, mask = self.layout(state["real"], tokens.shape[1])
        x = self.gpt.with_positions(so_far, places)
        for block in self.gpt.blocks:
            x, weights = block(x, places[:, None], mask)
        x, weights = x[:, -tokens.shape[1] :], weights[:, :, -tokens.shape[1] :]
        return self.gpt.norm(x), state | {"x": so_far, "real": real}, self.on_source(weights, state)

    def layout(self, real: Tensor, new: int) -> tuple[Tensor, Tensor, Tensor]:
        """With `new` more tokens: which are real (B, L), their places, and the mask (B, 1, L, L).

        A short prompt's padding is now in the middle. It takes no place, and nothing looks at it.
        """
        real = torch.cat([real, real.new_ones(len(real), new)], dim=1)
        columns = torch.arange(real.shape[1], device=real.device)
        return real, real.cumsum(dim=1) - 1, (columns <= columns[:, None]) & real[:, None, None]

    def on_source(self, weights: Tensor, state: State) -> Tensor:
        """Of weights (B, heads, T, L), how the part on the prompt is shared out: (B, T, S)."""
        part = weights.mean(dim=1)[..., : state["source"].shape[1]]
        return part / part.sum(dim=-1, keepdim=True)

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.gpt.output(features)  # (..., V)
        return logits
