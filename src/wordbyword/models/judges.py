"""Two second opinions on a finished translation, for choosing among those that a beam found.

A model that writes from the left is sure of its beginnings, and does not notice a word that it has
left out. One judge writes from the right. The other translates back, which it cannot do well if
part of the source has gone missing.
"""

from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.special_tokens import PAD, SOS


def log_probability(model: Any, source: Tensor, target: Tensor) -> Tensor:
    """Of each whole target (B, T), which has EOS and then PAD at its end: (B,)."""
    before = torch.cat([torch.full_like(target[:, :1], SOS), target[:, :-1]], dim=1)
    logits = model.project(model.decode(before, model.encode(source))[0])  # (B, T, V)
    each: Tensor = logits.log_softmax(dim=-1).gather(2, target[..., None])[..., 0]
    return each.masked_fill(target == PAD, 0).sum(dim=1)


def mirrored(ids: Tensor) -> Tensor:
    """Reverse each sentence (B, T), and leave its EOS and its padding where they are."""
    places, words = torch.arange(ids.shape[1], device=ids.device), (ids != PAD).sum(1, True) - 1
    return ids.gather(1, torch.where(places < words, words - 1 - places, places))


class Judges(nn.Module):
    def __init__(self, right_to_left: nn.Module, back: nn.Module) -> None:
        super().__init__()
        self.right_to_left, self.back = right_to_left, back

    def forward(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B,): of the target written from the right, and of the source."""
        from_right = log_probability(self.right_to_left, source, mirrored(target))
        return from_right, log_probability(self.back, target, source)
