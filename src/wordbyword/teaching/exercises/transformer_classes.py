"""Lesson 09: the classes of the Transformer."""

from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.models.transformer import (
    DecoderLayer,
    EncoderLayer,
    MultiHeadAttention,
    Transformer,
    causal_mask,
)
from wordbyword.teaching import behaviours, probing
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.probing import assert_shape, built, close

_MASK = torch.tensor([[True] * 5, [True] * 3 + [False] * 2])[:, None, None]  # (B, 1, 1, S)


def _attention_inputs(width: int) -> tuple[Tensor, ...]:
    return torch.randn(2, 3, width), torch.randn(2, 5, width), _MASK


def _encoder_inputs(width: int) -> tuple[Tensor, ...]:
    return torch.randn(2, 5, width), _MASK


def _decoder_inputs(width: int) -> tuple[Tensor, ...]:
    return torch.randn(2, 3, width), causal_mask(3), torch.randn(2, 5, width), _MASK


def _assert_attends(result: Any, width: int, heads: int) -> None:
    assert isinstance(result, tuple) and len(result) == 2, "Return the output, and the weights."
    assert_shape(result[0], (2, 3, width), "The output")
    assert_shape(result[1], (2, heads, 3, 5), "The weights")
    assert close(result[1].sum(-1), torch.ones(2, heads, 3)), (
        "The weights do not sum to 1 over the keys. Mask first, then softmax along the last axis."
    )
    assert result[1][1, :, :, 3:].max() < 1e-6, "A key that the mask forbids still gets weight."


def _assert_like(theirs: nn.Module, ours: nn.Module, inputs: Any, design: str) -> None:
    if probing.give_like_weights(8, theirs, ours):
        got, wanted = theirs(*inputs), ours.eval()(*inputs)
        same = all(map(close, got, wanted))  # a tensor's rows, or a tuple's parts
        assert same, f"Given the same weights as ours, it gives other numbers. {design}"


def _assert_drops(kind: Any, inputs: Any) -> None:
    def output(model: nn.Module) -> Any:
        result = model(*inputs)
        return result[0] if isinstance(result, tuple) else result

    model = built(kind, 8, 2, 1.0)  # which drops everything, and leaves only the residual path
    assert not close(output(model), inputs[0]), "Dropout should be off in eval mode."
    assert close(output(model.train()), inputs[0]), (
        "Apply dropout, at the given rate, to the result of every part, and not to x itself."
    )


def heads_attend(kind: Any) -> None:
    """each head's weights sum to 1 over the keys, and obey the mask"""
    for width, heads in [(8, 2), (12, 4)]:
        _assert_attends(built(kind, width, heads)(*_attention_inputs(width)), width, heads)


def has_four_matrices(kind: Any) -> None:
    """it has four matrices' worth of weights, and the gradient reaches them all"""
    model = built(kind, 8, 2)
    count = sum(weight.numel() for weight in model.parameters() if weight.ndim > 1) / 64
    assert count == 4, f"It has {count:g} (D, D) matrices. Queries, keys, values and output make 4."
    probing.assert_every_weight_learns(model, model(*_attention_inputs(8))[0])


def is_multi_head_attention(kind: Any) -> None:
    """given the same weights, it computes what ours does"""
    design = (
        "Divide the scores by the square root of one head's width, make the keys and the values "
        "from `memory`, and transpose the heads back before you join them."
    )
    for heads in (2, 4):
        _assert_like(
            built(kind, 8, heads), MultiHeadAttention(8, heads), _attention_inputs(8), design
        )


Exercise(
    MultiHeadAttention,
    hint="attend is your self_attention, with lesson 06's masking. To join the heads, undo the "
    "steps of split_heads in the opposite order.",
    behaviours=[heads_attend, has_four_matrices, is_multi_head_attention],
)

_LAYER = (
    "Each part should be x = x + dropout(part(norm(x))), with a LayerNorm of its own. "
    "Self-attention gets the normalised copy as both its x and its memory"
)


def _assert_own_parts(model: nn.Module, ours: nn.Module, output: Tensor) -> None:
    probing.assert_every_weight_learns(model, output)
    yours, needed = (sum(w.numel() for w in m.parameters() if w.ndim > 1) for m in (model, ours))
    norms = [sum(isinstance(part, nn.LayerNorm) for part in m.modules()) for m in (model, ours)]
    assert yours == needed, (
        "Its matrices differ in number or size from the design's. Make each part anew: "
        "[layer] * 2 holds one layer twice."
    )
    assert norms[0] == norms[1], (
        f"It has {norms[0]} LayerNorms where the design has {norms[1]}: one before each part, and "
        "one at the end of each stack of layers."
    )


def encodes(kind: Any) -> None:
    """it keeps its input's shape, and the gradient reaches every part"""
    for width, heads in [(8, 2), (12, 4)]:
        model = built(kind, width, heads, 0.0)
        assert_shape(output := model(*_encoder_inputs(width)), (2, 5, width), "The output")
        _assert_own_parts(model, EncoderLayer(width, heads, 0), output)


def is_an_encoder_layer(kind: Any) -> None:
    """given the same weights, it computes what ours does, with dropout in training"""
    for heads in (2, 4):
        theirs, ours = built(kind, 8, heads, 0.0), EncoderLayer(8, heads, 0)
        _assert_like(theirs, ours, _encoder_inputs(8), f"{_LAYER}, and needs the mask.")
    _assert_drops(kind, _encoder_inputs(8))


Exercise(
    EncoderLayer,
    hint="normed = self.norm1(x) goes in as both x and memory. Attention returns two things, and "
    "you want the first.",
    behaviours=[encodes, is_an_encoder_layer],
)


def decodes(kind: Any) -> None:
    """it returns x and the weights on the source, and the gradient reaches every part"""
    for width, heads in [(8, 2), (12, 4)]:
        model = built(kind, width, heads, 0.0)
        _assert_attends(result := model(*_decoder_inputs(width)), width, heads)
        _assert_own_parts(model, DecoderLayer(width, heads, 0), result[0])


def is_a_decoder_layer(kind: Any) -> None:
    """given the same weights, it computes what ours does, with dropout in training"""
    design = f"{_LAYER}, with `mask`. Cross-attention takes the memory as it is."
    _assert_like(built(kind, 8, 2, 0.0), DecoderLayer(8, 2, 0), _decoder_inputs(8), design)
    _assert_drops(kind, _decoder_inputs(8))


Exercise(
    DecoderLayer,
    hint="Copy your EncoderLayer, and put a second MultiHeadAttention between its two parts: it is "
    "called with the normalised x, the memory and source_mask.",
    behaviours=[decodes, is_a_decoder_layer],
)


def _weights_in_two_parts(model: Any) -> Any:
    state = model.decode(behaviours.TARGET_IN[:, :3], model.encode(behaviours.SOURCE))[1]
    return model.decode(behaviours.TARGET_IN[:, 3:], state)[2]


def is_a_transformer(kind: Any) -> None:
    """given the same weights, it computes what ours does, for any depth and heads"""
    design = "Give both sides positions, run every layer in turn, and end each with a LayerNorm."
    for shape in ({"layers": 1, "heads": 2}, {"layers": 3, "heads": 4}):
        theirs = built(kind, *behaviours.SIZES, width=8, **shape)
        ours = Transformer(*behaviours.SIZES, width=8, **shape)
        inputs = behaviours.SOURCE, behaviours.TARGET_IN
        _assert_own_parts(theirs, ours, theirs(*inputs))
        _assert_like(theirs, ours, inputs, design)
        assert close(_weights_in_two_parts(theirs), _weights_in_two_parts(ours)), (
            "Return the last layer's attention weights, in the rows of the new tokens, averaged "
            "over the heads."
        )
    dropping = built(kind, *behaviours.SIZES, dropout=0.3).modules()
    assert {m.p for m in dropping if isinstance(m, nn.Dropout)} <= {0.3}, (
        "Give `dropout` to every layer."
    )


Exercise(
    Transformer,
    hint="The state is the memory, its mask (B, 1, 1, S), and the tokens so far, which start as "
    "source[:, :0]. decode reads all of those again, under a target_mask for that whole length.",
    behaviours=[*behaviours.TRANSLATES, behaviours.attends, is_a_transformer],
    uses=[causal_mask],
)
