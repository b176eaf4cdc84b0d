"""Three ways to shape a language model's choices before one is drawn. Each is for logits (V,)."""

import torch
from torch import Tensor

from wordbyword.errors import WordByWordError


def keep_top_k(logits: Tensor, k: int) -> Tensor:
    kept = torch.zeros_like(logits, dtype=torch.bool)
    kept[logits.argsort(descending=True)[:k]] = True
    return logits.masked_fill(~kept, -torch.inf)


def keep_top_p(logits: Tensor, p: float) -> Tensor:
    probabilities, order = logits.softmax(dim=0).sort(descending=True)
    before = probabilities.cumsum(dim=0) - probabilities  # the sum over all the likelier tokens
    return logits.index_fill(0, order[before >= p], -torch.inf)


def chances(
    logits: Tensor, temperature: float = 1, top_k: int | None = None, top_p: float = 1
) -> Tensor:
    """The probabilities to draw from. A temperature of 0 always takes the likeliest token."""
    if not (0 <= temperature < torch.inf and (top_k is None or top_k >= 1) and 0 < top_p <= 1):
        raise WordByWordError("sampling needs temperature ≥ 0, top_k ≥ 1, and 0 < top_p ≤ 1")
    logits = (logits - logits.max()) / temperature if temperature else keep_top_k(logits, 1)
    logits = logits if top_k is None else keep_top_k(logits, top_k)
    return (logits if top_p == 1 else keep_top_p(logits, top_p)).softmax(dim=0)
