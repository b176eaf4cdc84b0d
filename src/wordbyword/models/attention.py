"""The encoder-decoder, allowed to look back at every source token."""

import torch
from torch import Tensor, nn

from wordbyword.models.encoder_decoder import DecoderLayer, EncoderDecoder
from wordbyword.models.interface import State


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
        states = self.gru(x, hidden)  # (B, T, D)
        scores = self.score(states, state["memory"])  # (B, T, S)
        context, weights = attend(scores, state["memory"], state["mask"])
        return states, context, weights


class BahdanauLayer(DecoderLayer):
    """Look, then step. The previous state asks, and the answer goes into the GRU."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout)
        self.gru = nn.GRUCell(2 * width, width)  # type: ignore[assignment]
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
    layer_type: type[DecoderLayer] = LuongLayer

    def summarise(self, memory: Tensor, mask: Tensor) -> State:
        """Keep every encoder state, where the plain model kept only their average."""
        hidden = super().summarise(memory, mask)["hidden"]
        return {"hidden": hidden, "memory": memory, "mask": mask[:, None]}


class AdditiveAttention(DotAttention):
    layer_type = BahdanauLayer
