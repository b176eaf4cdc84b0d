"""The key-value cache: in decoding, each position is computed once."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from wordbyword.models.gpt import Block, PromptedGPT
from wordbyword.models.transformer import DecoderLayer, MultiHeadAttention, State, Transformer

Past = tuple[Tensor, Tensor]  # keys and values, each (B, heads, positions so far, D/heads)


def cached_decode(model: Any) -> Callable[..., Any] | None:
    """The twin of a model's `decode`, but only if that is one of the two that are repeated here."""
    decode = getattr(type(model), "decode", None)
    if decode is PromptedGPT.decode and all(type(block) is Block for block in model.gpt.blocks):
        return _prompted_decode
    if decode is Transformer.decode and all(
        type(layer) is DecoderLayer
        and type(layer.self_attention) is type(layer.cross_attention) is MultiHeadAttention
        for layer in model.decoder
    ):
        return _transformer_decode
    return None


def _transformer_decode(model: Any, tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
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


def cached_block(
    block: Any, x: Tensor, places: Tensor, mask: Tensor, past: Past | None
) -> tuple[Tensor, Past, Tensor]:
    """A GPT's block on the new positions alone, given the keys and values of the earlier ones."""
    queries, keys, values = block.attention.parts(block.norm1(x), places)
    if past is not None:
        keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
    context, weights = block.attention.attend(queries, keys, values, mask)
    x = x + context
    return x + block.feed_forward(block.norm2(x)), (keys, values), weights


def _prompted_decode(model: Any, tokens: Tensor, state: Any) -> tuple[Tensor, Any, Tensor]:
    """`PromptedGPT.decode`, with a state that holds keys and values in place of the vectors."""
    if model.training:
        return PromptedGPT.decode(model, tokens, state)
    new, x = tokens.shape[1], model.gpt.embedding(tokens) * model.scale
    if "x" in state:  # nothing is cached yet
        x = torch.cat([state["x"], x], dim=1)
    real, places, mask = model.layout(state["real"], new)
    places, mask = places[:, -x.shape[1] :], mask[:, :, -x.shape[1] :]
    x, kept = model.gpt.with_positions(x, places), {"real": real, "source": state["source"]}
    for i, block in enumerate(model.gpt.blocks):
        x, kept[f"own{i}"], weights = cached_block(
            block, x, places[:, None], mask, state.get(f"own{i}")
        )
    return model.gpt.norm(x[:, -new:]), kept, model.on_source(weights[:, :, -new:], state)
