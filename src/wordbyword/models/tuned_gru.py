"""The course's own GRU translators: the classic ones, refined.

The encoder reads both ways, layers have residual connections and layer normalisation, and the
target embedding is also the output layer ("tied weights").
"""

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project
from wordbyword.special_tokens import PAD  # fills out the end of a short sentence

State = dict[str, Tensor]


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
        self.forwards = nn.GRU(width, width // 2 if bidirectional else width, batch_first=True)
        self.backwards = nn.GRU(width, width // 2, batch_first=True) if bidirectional else None

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # (B, S, D) -> (B, S, D)
        states: Tensor = self.forwards(x)[0]
        if self.backwards is None:
            return states
        return torch.cat([states, flip(self.backwards(flip(x, mask))[0], mask)], dim=-1)


class Encoder(nn.Module):
    """One vector for each source token, seen in its context."""

    def __init__(self, size: int, width: int, layers: int, dropout: float, bidirectional: bool):
        super().__init__()
        self.embedding, self.scale = nn.Embedding(size, width), width**0.5
        nn.init.normal_(self.embedding.weight, std=0.5 / self.scale)
        self.layers = nn.ModuleList(EncoderLayer(width, bidirectional) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        mask = source != PAD  # (B, S)
        x = self.dropout(self.embedding(source) * self.scale)  # (B, S, D)
        for layer in self.layers:
            x = x + layer(x, mask)  # keep the word itself beside its context
        return x, mask


class DecoderLayer(nn.Module):
    """A GRU over the target so far, mixed with a context that comes from the source."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gru: nn.Module = nn.GRU(width, width, batch_first=True)
        self.mix = nn.Linear(2 * width, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def read(self, x: Tensor, hidden: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor | None]:
        """The GRU's states (B, T, D), a context for each, and no attention weights."""
        states, _ = self.gru(x, hidden[None])
        context = state["summary"][:, None].expand_as(states)  # the same at every step
        return states, context, None

    def forward(
        self, x: Tensor, hidden: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        states, context, weights = self.read(x, hidden.contiguous(), state)
        mixed = self.mix(self.dropout(torch.cat([states, context], dim=-1)))  # (B, T, D)
        return self.norm(mixed), states[:, -1], weights


class EncoderDecoder(Seq2Seq):
    """The whole source must pass through one vector."""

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
        self.embedding, self.scale = nn.Embedding(target_size, width), width**0.5
        nn.init.normal_(self.embedding.weight, std=0.5 / self.scale)
        self.layers = nn.ModuleList(self.layer_type(width, dropout) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, target_size, bias=False)
        self.output.weight = self.embedding.weight

    def encode(self, source: Tensor) -> State:
        return self.summarise(*self.encoder(source))

    def summarise(self, memory: Tensor, mask: Tensor) -> State:
        """Average the memory (B, S, D), padding aside, and start the decoder from that."""
        summary = (memory * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)  # (B, D)
        hidden = self.bridge(summary).tanh().view(len(summary), len(self.layers), -1)
        return {"summary": summary, "hidden": hidden}  # hidden: (B, layers, D)

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor | None]:
        x = self.dropout(self.embedding(tokens) * self.scale)  # (B, T, D)
        hidden = []
        for i, layer in enumerate(self.layers):
            output, last, weights = layer(x, state["hidden"][:, i], state)
            x = (x + output) / 2 if i else output  # a further layer refines the one below
            hidden.append(last)
        return self.dropout(x), state | {"hidden": torch.stack(hidden, dim=1)}, weights

    def project(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(features)  # (..., V)
        return logits


def dot_scores(queries: Tensor, keys: Tensor) -> Tensor:
    """How well each query (..., T, D) matches each key (..., S, D): (..., T, S)."""
    scores: Tensor = queries @ keys.mT * keys.shape[-1] ** -0.5
    return scores


def attend(scores: Tensor, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Average the values (..., S, D), weighted by the softmax of scores (..., T, S)."""
    weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)  # sum to 1 over S
    return weights @ values, weights  # (..., T, D), (..., T, S)


class LuongLayer(DecoderLayer):
    """Step, then look. The GRU never waits for attention, so all steps attend at once."""

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        return dot_scores(queries, keys)

    def read(self, x: Tensor, hidden: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor]:
        states, _ = self.gru(x, hidden[None])  # (B, T, D)
        scores = self.score(states, state["memory"])  # (B, T, S)
        context, weights = attend(scores, state["memory"], state["mask"])
        return states, context, weights


class BahdanauLayer(DecoderLayer):
    """Look, then step. The previous state asks, and the answer goes into the GRU."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout)
        self.gru = nn.GRUCell(2 * width, width)
        self.query = nn.Linear(width, width // 2)
        self.key = nn.Linear(width, width // 2, bias=False)
        self.energy = nn.Linear(width // 2, 1, bias=False)

    def read(self, x: Tensor, hidden: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor]:
        keys = self.key(state["memory"])  # (B, S, D/2)
        steps = []
        for token in x.unbind(1):
            scores = self.energy(torch.tanh(self.query(hidden)[:, None] + keys)).mT  # (B, 1, S)
            context, weights = attend(scores, state["memory"], state["mask"])
            hidden = self.gru(torch.cat([token, context[:, 0]], dim=-1), hidden)  # (B, D)
            steps.append((hidden[:, None], context, weights))
        states, context, weights = (torch.cat(part, dim=1) for part in zip(*steps))
        return states, context, weights


class DotAttention(EncoderDecoder):
    """The encoder-decoder, allowed to look back at every source token."""

    layer_type: type[DecoderLayer] = LuongLayer

    def summarise(self, memory: Tensor, mask: Tensor) -> State:
        """Keep every encoder state, where the plain model kept only their average."""
        hidden = super().summarise(memory, mask)["hidden"]
        return {"hidden": hidden, "memory": memory, "mask": mask[:, None]}


class AdditiveAttention(DotAttention):
    layer_type = BahdanauLayer
