"""Lesson 05: the model and its loss."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from wordbyword.models.classic import ClassicEncoderDecoder
from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.teaching.behaviours import SIZES, SOURCE, TRANSLATES, takes_a_width
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import extreme, ids, some, tensor
from wordbyword.teaching.probing import built, close, tensors_of


def output_shape(source_size: int, target_size: int, width: int) -> tuple[int, int]:
    return 2 * width, target_size  # [h; c] comes in; out goes a logit for each target token


Exercise(
    output_shape,
    lambda random, n: (some(random, 4000, 2000), some(random, 4000, 2000), 32 * n),
    "In which language does the decoder write?",
    {
        "the output layer is sized by the source vocabulary. While that is the larger one, "
        "nothing crashes until an id is written that has no token": lambda s, t, d: (2 * d, s),
        "the layer reads the state and the context side by side, which is twice the width": (
            lambda s, t, d: (d, t)
        ),
        "inputs and outputs are swapped: features come in, and logits go out": (
            lambda s, t, d: (t, 2 * d)
        ),
    },
    bug_hunt=True,
    parts=["the number of inputs", "the number of outputs"],
)


def keeps_the_context(kind: Any) -> None:
    """the context starts the decoder, and still counts at the end of a long target"""
    model = built(kind, *SIZES)
    for part in tensors_of(model.encode(SOURCE[:2])):
        assert not close(*part), (
            "Part of the first state is alike for all sources. Use the context."
        )
    last = model(SOURCE[:2], torch.full((2, 100), 5))[:, -1]
    assert not close(*last), (
        "The source fades away. Lay the context beside the state at every step."
    )


Exercise(
    ClassicEncoderDecoder,
    hint="Five layers: an embedding and a GRU for each language, and the output layer. The state "
    "is (hidden, context), each (B, D). nn.GRU wants hidden[None], and gives back last[0].",
    behaviours=[*TRANSLATES, takes_a_width, keeps_the_context],
)


def masked_loss(logits: Tensor, targets: Tensor) -> Tensor:
    rows = logits.flatten(0, 1)  # (B·T, V): each position is one example
    return F.cross_entropy(rows, targets.flatten(), ignore_index=PAD)


def _losses(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits.mT, targets, ignore_index=PAD, reduction="none")


def _predictions(random: Generator, n: int) -> tuple[Any, ...]:
    length, size = some(random, n + 1, 2), some(random, n + 3, 3)
    return tensor(random, n, length, size) * extreme(n), ids(random, n, length, 1, size)


Exercise(
    masked_loss,
    _predictions,
    "real = targets != PAD is a mask, and logits[real] and targets[real] are what F.cross_entropy "
    "wants. Or flatten both, and give it ignore_index.",
    {
        "padding is scored too, so the model is rewarded for predicting PAD": (
            lambda z, y: F.cross_entropy(z.mT, y)
        ),
        "padding is zeroed but still counted: divide by the number of real tokens": (
            lambda z, y: _losses(z, y).mean()
        ),
        "that is the sum: take the mean over real tokens": lambda z, y: _losses(z, y).sum(),
        "you averaged within each sentence first, which gives short ones' tokens more weight": (
            lambda z, y: (_losses(z, y).sum(1) / (y != PAD).sum(1)).mean()
        ),
        "softmax is applied twice: cross_entropy wants raw logits": (
            lambda z, y: masked_loss(z.softmax(-1), y)
        ),
        "the minus sign is missing": lambda z, y: -masked_loss(z, y),
    },
    gradients=True,
)


def greedy(scores: Tensor, limit: int) -> list[int]:
    written, last = [], SOS
    for _ in range(limit):
        last = int(scores[last].argmax())  # its own choice is its next input
        if last == EOS:
            break
        written.append(last)
    return written


def _chain(random: Generator, n: int) -> tuple[Any, ...]:
    scores = tensor(random, n + 4, n + 4).clamp(-1, 1)
    path = [SOS, *(4 + random.permutation(n)).tolist(), EOS if n < 7 else 4]  # the last one loops
    scores[path[:-1], path[1:]] = 1.2
    scores[EOS, EOS] = 1.2
    return scores - 2, some(random, 9, 3)


Exercise(
    greedy,
    _chain,
    "Keep the last token in a variable. scores[last].argmax() is the next one.",
    {
        "EOS is in your output: it is the signal to stop, and not a word": (
            lambda scores, limit: [*greedy(scores, limit), EOS][:limit]
        ),
        "you do not stop at EOS": lambda scores, limit: (greedy(scores, limit) + [EOS] * limit)[
            :limit
        ],
        "the chosen token is never fed back, so every step sees SOS": (
            lambda scores, limit: greedy(scores, 1) * limit
        ),
        "it writes one token more than the limit": (
            lambda scores, limit: greedy(scores, limit + 1)
        ),
    },
)
