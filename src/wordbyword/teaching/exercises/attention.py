"""Lesson 06."""

import math
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.models.classic import ClassicAdditiveAttention, ClassicDotAttention
from wordbyword.teaching import behaviours
from wordbyword.teaching.behaviours import SIZES, SOURCE, TARGET_IN, TRANSLATES
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import extreme, mask, some, tensor
from wordbyword.teaching.probing import assert_shape, built, close


def summarise(memory: Tensor, mask: Tensor) -> Tensor:
    total = (memory * mask[:, :, None]).sum(dim=1)  # (B, D): padding adds nothing
    return total / mask.sum(dim=1, keepdim=True)  # and is not counted


Exercise(
    summarise,
    lambda random, n: (tensor(random, n, n + 1, some(random, 3, 2)), mask(random, n, n + 1)),
    "Multiply by mask[:, :, None], sum over the positions, and divide by each sentence's length.",
    {
        "padding leaks into the average": lambda memory, mask: memory.mean(1),
        "padding is zeroed but still counted: divide by each sentence's own length": (
            lambda memory, mask: (memory * mask[..., None]).mean(1)
        ),
        "that is the sum: divide by each sentence's length": (
            lambda memory, mask: (memory * mask[..., None]).sum(1)
        ),
    },
    gradients=True,
)


def score(queries: Tensor, keys: Tensor) -> Tensor:
    products = queries @ keys.transpose(1, 2)  # (B, T, D) @ (B, D, S)
    return products / math.sqrt(keys.shape[-1])


def _queries_and_keys(random: Generator, n: int) -> tuple[Any, ...]:
    batch, width = some(random, n), some(random, n + 2, 2)
    return tensor(random, batch, some(random, n), width), tensor(random, batch, n + 1, width)


Exercise(
    score,
    _queries_and_keys,
    "One batched product does it: swap the last two axes of keys, then divide.",
    {
        "the scores are not divided by √D": lambda q, k: q @ k.mT,
        "you divided by D, not by its square root": lambda q, k: q @ k.mT / k.shape[-1],
        "you divided by the square root of a sentence's length: D is the last axis": (
            lambda q, k: q @ k.mT / k.shape[1] ** 0.5
        ),
        "queries and keys are swapped: there should be a row for each query": lambda q, k: score(
            k, q
        ),
        "your scores ignore the encoder states: the queries are matched with themselves": (
            lambda q, k: score(q, q)
        ),
    },
    gradients=True,
)


def attention_weights(scores: Tensor, mask: Tensor) -> Tensor:
    scores = scores.masked_fill(~mask[:, None, :], -torch.inf)  # exp(-inf) is exactly 0
    return scores.softmax(dim=-1)  # the last axis is the source


def _masked(scores: Tensor, mask: Tensor, value: float = -1e9) -> Tensor:
    return scores.masked_fill(~mask[:, None], value)


Exercise(
    attention_weights,
    lambda random, n: (
        tensor(random, n - 1, some(random, n, 2), n + 1) * extreme(n),
        mask(random, n, n + 1)[1:],
    ),
    "Which axis has one entry for each source token?",
    {
        "your weights sum to 1 over the batch, not over the source; with one sentence in the "
        "batch, every weight is 1": lambda s, m: _masked(s, m).softmax(0),
        "your weights sum to 1 over the target, not over the source": (
            lambda s, m: _masked(s, m).softmax(1)
        ),
        "padding gets weight: the mask is not used": lambda s, m: s.softmax(-1),
        "you masked after the softmax, so the weights no longer sum to 1": (
            lambda s, m: s.softmax(-1) * m[:, None]
        ),
        "padding's score is set to 0, but exp(0) is 1: use minus infinity": (
            lambda s, m: _masked(s, m, 0).softmax(-1)
        ),
    },
    bug_hunt=True,
    gradients=True,
)


def fetches_by_its_scores(kind: Any) -> None:
    """the weights come from self.score, and the context is the memory averaged by them"""
    model, seen = built(kind, *SIZES), []
    scaled = close(model.score(q := torch.randn(2, 3, 9), k := torch.randn(2, 4, 9)), score(q, k))
    assert scaled, "Its method `score` should give scaled dot products."
    for place in (0, 1):  # all the weight on one source token, and then on another

        def one_place(queries: Tensor, keys: Tensor, place: int = place) -> Tensor:
            seen.append(keys[:, None, place])
            return 50 * torch.eye(keys.shape[1])[place].expand(*queries.shape[:2], -1).clone()

        model.score = one_place
        features, _, weights = model.decode(TARGET_IN, model.encode(SOURCE))
        assert seen and weights[:, :, place].min() > 0.99, "Get the scores from self.score(...)."
        if features.shape[-1] == 2 * seen[-1].shape[-1]:
            fetched = any(close(half, seen[-1].expand_as(half)) for half in features.chunk(2, -1))
            assert fetched, "Half of the features should be the context, weights @ memory."
        seen.append(features)
    assert not close(seen[-1], seen[len(seen) // 2 - 1]), "The context is computed, and never used."


Exercise(
    ClassicDotAttention,
    hint="encode returns (hidden, memory, mask). In decode, the GRU's outputs are the queries: "
    "score them against the memory, make weights, and put weights @ memory where the context was.",
    behaviours=[*TRANSLATES, behaviours.takes_a_width, behaviours.attends, fetches_by_its_scores],
)


def additive_score(query: Tensor, keys: Tensor, W: Tensor, U: Tensor, v: Tensor) -> Tensor:
    return torch.tanh(query @ W + keys @ U) @ v  # the query's part is added to every key's


def _one_query(random: Generator, n: int) -> tuple[Any, ...]:
    length, hidden = some(random, n + 2, 2), some(random, n + 1, 2)
    shapes = [(n,), (length, n), (n, hidden), (n, hidden), (hidden,)]
    return tuple(tensor(random, *shape) for shape in shapes)


Exercise(
    additive_score,
    _one_query,
    "query @ W is one row and keys @ U has S rows: broadcasting adds the one to each.",
    {
        "without tanh, the query adds the same amount to every score, and softmax cancels it": (
            lambda q, k, W, U, v: (q @ W + k @ U) @ v
        ),
        "your scores ignore the encoder states, so they cannot depend on the source": (
            lambda q, k, W, U, v: (q @ W).tanh() @ v
        ),
        "your scores ignore the query, so every step would look at the same place": (
            lambda q, k, W, U, v: (k @ U).tanh() @ v
        ),
        "W and U are swapped": lambda q, k, W, U, v: additive_score(q, k, U, W, v),
    },
    gradients=True,
)


def scores_by_a_network(kind: Any) -> None:
    """a small network scores each query against each key"""
    model, queries, keys = built(kind, *SIZES, 16), torch.randn(2, 3, 16), torch.randn(2, 5, 16)
    assert_shape(scores := model.score(queries, keys), (2, 3, 5), "The scores")
    assert scores.requires_grad, "The scores should come from layers with weights of their own."
    assert close(model.score(queries[:, 1:2], keys[:, 3:4]), scores[:, 1:2, 3:4]), (
        "The score at [b, t, s] should depend on query t and key s, and on nothing else."
    )
    assert not close(scores[:, 0].softmax(-1), scores[:, 1].softmax(-1)), (
        "Every query gets the same weights. Is tanh missing, or the query?"
    )
    for bias in (weight for weight in model.parameters() if weight.ndim == 1):
        bias.data.zero_()
    assert model.score(0 * queries, keys).std() > 0, (
        "The query's part and the key's are to be added."
    )


Exercise(
    ClassicAdditiveAttention,
    hint="Three nn.Linear layers stand for W, U and v. Give the queries' part a new axis with "
    "[:, :, None] and the keys' part one with [:, None], so that their sum is (B, T, S, A).",
    behaviours=[scores_by_a_network, *TRANSLATES, behaviours.attends],
)
