"""The twin of `Tensor.topk`, for a few of many columns."""

import torch
from torch import Tensor

BLOCK = 32


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """A maximum is far cheaper than topk, and the k best lie in the k blocks with the best."""
    size = scores.shape[1]
    whole = size // BLOCK * BLOCK
    if whole <= k * BLOCK:
        return scores.topk(k)
    blocks = _few(scores[:, :whole].unflatten(1, (-1, BLOCK)).amax(2), k)[1]  # (B, k)
    inside = (blocks[..., None] * BLOCK + torch.arange(BLOCK, device=scores.device)).flatten(1)
    rest = torch.arange(whole, size, device=scores.device).expand(len(scores), -1)
    tokens = torch.cat([inside, rest], dim=1)
    best, places = _few(scores.gather(1, tokens), k)
    return best, tokens.gather(1, places)


def _few(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    return scores.max(1, keepdim=True) if k == 1 else scores.topk(k)
