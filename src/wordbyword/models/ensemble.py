"""Several models with one voice. They start from different weights, so they err differently."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.models.interface import Seq2Seq  # forward() is encode, decode, then project


class Ensemble(Seq2Seq):
    """Each member is trained on its own loss. In use, their logits are averaged."""

    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)

    def encode(self, source: Tensor) -> tuple[Any, ...]:
        return tuple(member.encode(source) for member in self.members)

    def decode(self, tokens: Tensor, state: tuple[Any, ...]) -> tuple[Tensor, Any, Tensor | None]:
        steps = [member.decode(tokens, own) for member, own in zip(self.members, state)]
        features, states, weights = zip(*steps)
        attention = None if weights[0] is None else torch.stack(weights).mean(0)
        return torch.cat(features, dim=-1), states, attention

    def project(self, features: Tensor) -> Tensor:
        parts = features.chunk(len(self.members), dim=-1)
        return torch.stack([m.project(part) for m, part in zip(self.members, parts)]).mean(0)


def members_of(model: nn.Module) -> list[Any]:
    return list(model.members) if isinstance(model, Ensemble) else [model]
