"""The Transformer's key-value cache: in decoding, each position is computed once."""

from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.models.transformer import DecoderLayer, MultiHeadAttention, State, Transformer


def can_cache(model: nn.Module) -> bool:
    """Only where the decoder is the one that `cached_decode` repeats."""
    if not isinstance(model, Transformer) or type(model).decode is not Transformer.decode:
        return False
    return all(
        type(layer) is DecoderLayer
        and type(layer.self_attention) is type(layer.cross_attention) is MultiHeadAttention
        for layer in model.decoder
    )


def cached_decode(model: Any, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
    """`Transformer.decode`, with a state that holds keys and values in place of the memory."""
    if model.training:
        return Transformer.decode(model, tokens, state)
    so_far = torch.cat([state["tokens"], tokens], dim=1)
    new, total = tokens.shape[1], so_far.shape[1]
    if "memory" in state:  # nothing is cached yet
        tokens = so_far
    mask = model.target_mask(total, tokens.device)[-tokens.shape[1] :]
    x = model.with_positions(model.target_embedding(tokens), total - tokens.shape[1])
    kept = {"tokens": so_far, "mask": state["mask"]}
    for i, layer in enumerate(model.decoder):
        normed = layer.norm1(x)
        own = _keys_and_values(layer.self_attention, normed)
        if "memory" in state:
            source = _keys_and_values(layer.cross_attention, state["memory"])
        else:
            own, source = torch.cat([state[f"own{i}"], own], dim=2), state[f"source{i}"]
        kept |= {f"own{i}": own, f"source{i}": source}
        x = x + _attend(layer.self_attention, normed, own, mask)[0]
        context, weights = _attend(layer.cross_attention, layer.norm2(x), source, state["mask"])
        x = x + context
        x = x + layer.feed_forward(layer.norm3(x))
    return model.decoder_norm(x[:, -new:]), kept, weights[:, :, -new:].mean(dim=1)


def _keys_and_values(attention: MultiHeadAttention, x: Tensor) -> Tensor:
    """Side by side: (B, heads, S, 2·D/heads)."""
    return torch.cat([attention.split_heads(f(x)) for f in (attention.key, attention.value)], -1)


def _attend(
    attention: MultiHeadAttention, x: Tensor, cached: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor]:
    keys, values = cached.chunk(2, dim=-1)
    return attention.attend(attention.split_heads(attention.query(x)), keys, values, mask)
