"""Several models with one voice. They start from different weights, so they err differently."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq, State


class Ensemble(Seq2Seq):
    """Each member is trained on its own loss. In use, their logits are averaged."""

    def __init__(self, members: Iterable[Seq2Seq]) -> None:
        super().__init__()
        self.members = list(members)
        self.networks = nn.ModuleList(self.members)  # so that PyTorch finds their weights

    def encode(self, source: Tensor) -> State:
        return _merged([member.encode(source) for member in self.members])

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor | None]:
        steps = [member.decode(tokens, _part(state, i)) for i, member in enumerate(self.members)]
        features, states, weights = zip(*steps)
        attention = None if weights[0] is None else torch.stack(weights).mean(0)
        return torch.cat(features, dim=-1), _merged(states), attention

    def project(self, features: Tensor) -> Tensor:
        parts = features.chunk(len(self.members), dim=-1)
        return torch.stack([m.project(part) for m, part in zip(self.members, parts)]).mean(0)


def members_of(model: Seq2Seq) -> list[Seq2Seq]:
    return model.members if isinstance(model, Ensemble) else [model]


def _merged(states: Iterable[State]) -> State:
    return {f"{i}.{name}": t for i, state in enumerate(states) for name, t in state.items()}


def _part(state: State, i: int) -> State:
    return {name.partition(".")[2]: t for name, t in state.items() if name.startswith(f"{i}.")}
