"""Lesson 08."""

import re
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wordbyword.models.classic import ClassicDotAttention, State, last_states
from wordbyword.special_tokens import PAD
from wordbyword.teaching.behaviours import SIZES, SOURCE, TARGET_IN, ignores_padding
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import ids, one_of, some, tensor, words
from wordbyword.teaching.probing import close, twins


def rise_and_fall(step: int, steps: int, warm_up: int) -> float:
    if step < warm_up:
        return (step + 1) / warm_up
    return (steps - step) / (steps - warm_up)


Exercise(
    rise_and_fall,
    lambda random, n: (some(random, 2 * n + 1, 0), 2 * n + 2, some(random, n + 1, 2)),
    "There are two cases. In each, divide how far you are from zero by how long that part lasts.",
    {
        "the first step is taken at a rate of 0, and so wasted: add 1 to step while it rises": (
            lambda step, steps, up: min(step / up, (steps - step) / (steps - up))
        ),
        "it never rises: this is lesson 05's schedule": lambda step, steps, up: 1 - step / steps,
        "it never falls": lambda step, steps, up: min((step + 1) / up, 1),
    },
)


def reverse_sentences(ids: Tensor) -> Tensor:
    result = ids.clone()
    for row, length in enumerate((ids != PAD).sum(dim=1)):
        result[row, :length] = ids[row, :length].flip(0)  # the padding stays at the end
    return result


Exercise(
    reverse_sentences,
    lambda random, n: (ids(random, n, some(random, n + 2, 3), 1, 10),),
    "Find each row's length, and flip only that much of it.",
    {
        "the padding is flipped to the front, so the backward GRU reads it before any word, "
        "and a sentence's states depend on what else is in its batch": lambda ids: ids.flip(1),
        "you reversed the order of the sentences, not of their words": lambda ids: ids.flip(0),
    },
    bug_hunt=True,
)


class BothWays(ClassicDotAttention):
    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__(source_size, target_size, width)
        self.encoder = nn.GRU(width, width // 2, batch_first=True)
        self.backwards = nn.GRU(width, width // 2, batch_first=True)

    def put_back(self, states: Tensor, mask: Tensor) -> Tensor:
        places = reverse_sentences(mask.cumsum(dim=1) * mask) - 1
        return states[torch.arange(len(mask), device=mask.device)[:, None], places]

    def encode(self, source: Tensor) -> State:
        mask = source != PAD
        from_left, _ = self.encoder(self.source_embedding(source))  # (B, S, D/2)
        from_right, _ = self.backwards(self.source_embedding(reverse_sentences(source)))
        hidden = last_states(torch.cat([from_left, from_right], dim=-1), mask.sum(dim=1))
        memory = torch.cat([from_left, self.put_back(from_right, mask)], dim=-1)  # (B, S, D)
        return hidden, memory, mask


def reads_both_ways(kind: Any) -> None:
    """given the same weights, its memory and its first hidden state are ours"""
    got, wanted = (model.encode(SOURCE) for model in twins(kind, BothWays, *SIZES, 8))
    assert len(got) == 3 and torch.equal(got[2], wanted[2]), "Return hidden, memory and the mask."
    assert got[1].shape == wanted[1].shape and close(got[1][wanted[2]], wanted[1][wanted[2]]), (
        "The memory differs. Give self.backwards reverse_sentences(source), put its states back "
        "in order, and join them after the forward GRU's."
    )
    assert close(got[0], wanted[0]), (
        "The hidden state differs. Each GRU has read the whole sentence at its own last step, so "
        "take last_states before the backward GRU's states are put back in order."
    )


Exercise(
    BothWays,
    hint="Start from lesson 06's encode. You need torch.cat twice: once before put_back, for "
    "last_states, and once after it, for the memory.",
    behaviours=[reads_both_ways, ignores_padding],
)


class Normalised(BothWays):
    def __init__(self, source_size: int, target_size: int, width: int = 128) -> None:
        super().__init__(source_size, target_size, width)
        self.mix, self.norm = nn.Linear(2 * width, width), nn.LayerNorm(width)
        self.output = nn.Linear(width, target_size, bias=False)

    def encode(self, source: Tensor) -> State:
        hidden, memory, mask = super().encode(source)
        return hidden, self.source_embedding(source) + memory, mask

    def project(self, features: Tensor) -> Any:
        return self.output(self.norm(self.mix(features)))


def adds_and_normalises(kind: Any) -> None:
    """given the same weights, it computes what ours does"""
    theirs, ours = twins(kind, Normalised, *SIZES, 8)
    real, features = SOURCE != PAD, torch.randn(3, 16)
    assert close(theirs.encode(SOURCE)[1][real], ours.encode(SOURCE)[1][real]), (
        "The memory should be BothWays's memory plus the source's embeddings."
    )
    assert close(theirs.project(features), ours.project(features)), (
        "project should apply mix, then norm, and then output."
    )
    assert close(theirs(SOURCE, TARGET_IN), ours(SOURCE, TARGET_IN)), (
        "Leave the hidden state and the mask as they were."
    )


Exercise(
    Normalised,
    hint="super().encode(source) gives you the three things that BothWays returns. Change one.",
    behaviours=[adds_and_normalises],
)


def smoothed_loss(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    log_p = logits.log_softmax(dim=-1)  # (B, T, V)
    on_truth = log_p.gather(2, targets[..., None]).squeeze(2)
    losses = -(1 - smoothing) * on_truth - smoothing * log_p.mean(dim=2)  # (B, T)
    return losses[targets != PAD].mean()


def _predictions(random: Generator, n: int) -> tuple[Any, ...]:
    length = some(random, n + 1, 2)
    return (
        tensor(random, n, length, n + 2),
        ids(random, n, length, 1, n + 2),
        one_of(random, 0.1, 0.2),
    )


Exercise(
    smoothed_loss,
    _predictions,
    "It is (1 - smoothing) times the usual loss, plus smoothing times the mean of -log p over the "
    "whole vocabulary. Leave out the padding from both.",
    {
        "this is the usual loss: smoothing is not used": lambda z, t, e: smoothed_loss(z, t, 0),
        "the two shares are swapped": lambda z, t, e: smoothed_loss(z, t, 1 - e),
        "the padding is left out of the first term, but not of the second": lambda z, t, e: (
            (1 - e) * smoothed_loss(z, t, 0) - e * z.log_softmax(-1).mean()
        ),
        "the second term is a sum over the vocabulary, where it should be a mean": lambda z, t, e: (
            (1 - e) * smoothed_loss(z, t, 0) + e * z.shape[2] * smoothed_loss(z, t, 1)
        ),
        "the padding is counted": lambda z, t, e: nn.functional.cross_entropy(
            z.mT, t, label_smoothing=e
        ),
    },
    gradients=True,
)


def equalised(gradient: Tensor) -> Tensor:
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    result: Tensor = left @ right  # as if every strength were 1
    return result


Exercise(
    equalised,
    lambda random, n: (tensor(random, n, some(random, n + 2, 2)) + 3 * torch.eye(n, 1),),
    "left * strengths @ right would give the gradient back. Leave one of the three out.",
    {
        "the strengths are still in it, so this is the gradient itself": lambda gradient: gradient,
        "you scaled the whole matrix, which leaves the strong patterns as far ahead as before": (
            lambda gradient: gradient / gradient.norm()
        ),
    },
)


def with_stand_ins(sentence: str) -> tuple[str, list[str]]:
    pieces = re.split(r"(\d+(?:[.,]\d+)*)", sentence)  # text, number, text, number, ..., text
    numbers = pieces[1::2]
    pieces[1::2] = "①②③④⑤⑥"[: len(numbers)]
    return "".join(pieces), numbers


def _replaced_by_search(sentence: str) -> tuple[str, list[str]]:
    numbers = with_stand_ins(sentence)[1]
    for number, stand_in in zip(numbers, "①②③④⑤⑥"):
        sentence = sentence.replace(number, stand_in)
    return sentence, numbers


Exercise(
    with_stand_ins,
    lambda random, n: (" ".join(words(random, n - 1, "5 15 5 1,250 2.5 and")) + " cats",),
    "re.split, with ( ) round the whole pattern, gives text and numbers in turn. pieces[1::2] are "
    "the numbers.",
    {
        "str.replace changes every occurrence, even the 5 inside 15: go by position": (
            _replaced_by_search
        ),
    },
    parts=["the sentence", "the numbers"],
)
