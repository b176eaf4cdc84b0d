"""Lesson 07."""

from collections import Counter
from typing import Any

import sacrebleu
import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import some, words


def extend(totals: Tensor, log_probabilities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    batch, width, size = log_probabilities.shape
    candidates = totals[:, :, None] + log_probabilities  # (B, K, V)
    best, places = candidates.reshape(batch, width * size).topk(width)  # all beams compete
    return best, places // size, places % size


def _beams(random: Generator, n: int) -> tuple[Any, ...]:
    # Distinct totals, so that no answer depends on how ties are broken.
    batch, width, size = some(random, n), some(random, n, 2 if n < 5 else 1), some(random, n + 1, 2)
    steps = random.permutation(batch * width * size).reshape(batch, width, size) + 1
    totals = torch.from_numpy(random.permutation(width)).repeat(batch, 1) * 1.1 + 1
    return -totals, -torch.from_numpy(steps).float()


def _own_best(totals: Tensor, log_probabilities: Tensor) -> tuple[Tensor, ...]:
    best, tokens = log_probabilities.max(-1)
    return totals + best, torch.arange(totals.shape[1]).expand_as(tokens), tokens


def _by_width(totals: Tensor, log_probabilities: Tensor) -> tuple[Tensor, ...]:
    (best, beams, tokens), (width, size) = (
        extend(totals, log_probabilities),
        log_probabilities.shape[1:],
    )
    return best, (beams * size + tokens) // width, (beams * size + tokens) % width


def passes_over_ended_beams(answer: Any) -> None:
    """it copes with a total of minus infinity, which marks a beam that has ended"""
    totals, log_p = torch.tensor([[-1, -torch.inf]]), torch.tensor([[[-2.0, -1, -3], [-1, -1, -1]]])
    got = [part.tolist() for part in answer(totals, log_p)]
    assert got == [[[-2, -3]], [[0, 0]], [[1, 0]]], (
        f"With totals of {totals.tolist()} it gave {got}."
    )


Exercise(
    extend,
    _beams,
    "Add totals[:, :, None], flatten the last two axes, and take topk. In the flat axis, "
    "place // V is the beam and place % V is the token.",
    {
        "the beams' totals so far are left out, so only the last token is judged": (
            lambda totals, log_p: extend(0 * totals, log_p)
        ),
        "each beam keeps its own best token, but all extensions must compete": _own_best,
        "you multiplied, but these are logarithms: add them": (
            lambda totals, log_p: extend(0 * totals, totals[..., None] * log_p)
        ),
        "you divided the places by K, but each beam has V entries in the flat row": _by_width,
        "beam and token are swapped: the beam is place // V": (
            lambda totals, log_p: [extend(totals, log_p)[i] for i in (0, 2, 1)]
        ),
    },
    parts=["the tensor of totals", "the tensor of beams", "the tensor of tokens"],
    behaviours=[passes_over_ended_beams],
)


def clipped_matches(hypothesis: list[str], reference: list[str], n: int) -> int:
    def count(tokens: list[str]) -> Counter[tuple[str, ...]]:
        return Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))

    allowed = count(reference)
    return sum(min(times, allowed[gram]) for gram, times in count(hypothesis).items())


def _grams(tokens: list[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[i:] for i in range(n))))


def _two_sentences(random: Generator, n: int) -> tuple[Any, ...]:
    choices = "the cat" if n < 5 else "a aa"  # which are alike if they are joined into one string
    hypothesis, reference = (words(random, some(random, 3 * n, n), choices) for _ in range(2))
    return hypothesis, reference, some(random, min(n, 4))


Exercise(
    clipped_matches,
    _two_sentences,
    "Count the n-grams of each, as tuples. An n-gram scores the smaller of its two counts.",
    {
        'matches are not clipped, so "the the the" would be perfect': (
            lambda h, r, n: sum(gram in _grams(r, n) for gram in _grams(h, n))
        ),
        "an n-gram counts once at most, but it may count as often as the reference has it": (
            lambda h, r, n: len(set(_grams(h, n)) & set(_grams(r, n)))
        ),
        "the last n-gram is missed: there are len(tokens) - n + 1 of them": (
            lambda h, r, n: clipped_matches(h[:-1], r[:-1], n)
        ),
    },
)


def chinese_bleu(hypotheses: list[str], references: list[str]) -> float:
    # A list of reference sets, each as long as the hypotheses; and characters as tokens.
    return float(sacrebleu.corpus_bleu(hypotheses, [references], tokenize="zh").score)


def _translations(random: Generator, n: int) -> tuple[Any, ...]:
    people, drinks = words(random, n, "我 他 她"), words(random, n, "茶 水 牛奶")
    references = [f"{who}昨天喝了{what}。" for who, what in zip(people, drinks)]
    hypotheses = [*references[:-1], f"{people[-1]}今天喝了咖啡。"]
    if n > 2:  # with spaces, the default tokeniser scores above 0 and the mistakes differ
        return tuple([f"{s} A B C D" for s in side] for side in (hypotheses, references))
    return hypotheses, references


Exercise(
    chinese_bleu,
    _translations,
    'The second argument is a list of lists, and there is an argument tokenize="zh".',
    {
        "there are two: the default tokeniser, and references that are not nested": (
            lambda h, r: sacrebleu.corpus_bleu(h, r).score
        ),
        "the default tokeniser splits at spaces, so each Chinese sentence is one word": (
            lambda h, r: sacrebleu.corpus_bleu(h, [r]).score
        ),
        "the references are not nested, so each character is taken for a reference": (
            lambda h, r: sacrebleu.corpus_bleu(h, r, tokenize="zh").score
        ),
        "the references are nested one to a list, so only the first sentence is scored: "
        "pass [references]": lambda h, r: (
            sacrebleu.corpus_bleu(h, [[x] for x in r], tokenize="zh").score
        ),
    },
    bug_hunt=True,
)
