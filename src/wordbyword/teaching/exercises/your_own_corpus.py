"""Lesson 10."""

from collections import Counter
from typing import Any

from numpy.random import Generator

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import some, words


def pair_counts(word_counts: dict[tuple[str, ...], int]) -> dict[tuple[str, str], int]:
    counts: Counter[tuple[str, str]] = Counter()
    for pieces, times in word_counts.items():
        for pair in zip(pieces, pieces[1:]):
            counts[pair] += times  # a common word counts as often as it occurs
    return dict(counts)


def _spelled(random: Generator, n: int) -> tuple[Any, ...]:
    return (
        {tuple(words(random, some(random, n + 2), "a n an")): some(random, 6) for _ in range(n)},
    )


Exercise(
    pair_counts,
    _spelled,
    "zip(pieces, pieces[1:]) gives the neighbours. Add the word's count, not 1.",
    {
        "each word is counted once, however often it occurs": (
            lambda counts: pair_counts(dict.fromkeys(counts, 1))
        ),
        "a pair's count is overwritten, where it should be added to": (
            lambda counts: {pair: n for word, n in counts.items() for pair in zip(word, word[1:])}
        ),
    },
)


def merge(pieces: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for piece in pieces:
        if merged and (merged[-1], piece) == pair:
            merged[-1] += piece
        else:
            merged.append(piece)
    return merged


def _pieces(random: Generator, n: int) -> tuple[Any, ...]:
    pair = words(random, 2, "a n an")
    middle, end = words(random, 2 * n, "a n an na"), words(random, some(random, 2, 0), "a n")
    return [*pair, *middle, *pair, *end], tuple(pair)


Exercise(
    merge,
    _pieces,
    "Build a new list. If its last piece and the next one make the pair, join them.",
    {
        "only the first occurrence is merged": lambda pieces, pair: ["".join(pair), *pieces[2:]],
        "the last piece is lost": lambda pieces, pair: merge(pieces, pair)[:-1],
        "nothing is merged. If you compare a slice with `pair`, a list never equals a tuple": (
            lambda pieces, pair: list(pieces)
        ),
        "the second half of each pair is kept as well": (
            lambda ps, pair: [a + b if (a, b) == pair else a for a, b in zip(ps, [*ps[1:], ""])]
        ),
    },
)


def fair_test(trained_on: list[str], new_file: list[str]) -> list[str]:
    seen = {sentence.lower() for sentence in trained_on}
    return [sentence for sentence in new_file if sentence.lower() not in seen]


Exercise(
    fair_test,
    lambda random, n: tuple(
        words(random, some(random, n + 2, 2), "Go. go. Hi. HI. Run. Wait.") for _ in range(2)
    ),
    "A new file is not the same thing as new sentences.",
    {
        "sentences that the model trained on are scored, which measures its memory": (
            lambda trained_on, new_file: new_file
        ),
        "the sentences come back in lower case: lower them only to compare them": (
            lambda trained_on, new_file: [s.lower() for s in fair_test(trained_on, new_file)]
        ),
        "a training sentence slips through if its capitals differ": (
            lambda trained_on, new_file: [s for s in new_file if s not in trained_on]
        ),
    },
    bug_hunt=True,
)


def output_limit(source_length: int, longest_in_training: int) -> int:
    return 6 * source_length + 10  # a guard against loops, and nothing else


Exercise(
    output_limit,
    lambda random, n: (int(random.integers(4, 30)), 10 * n),
    "Why should the training set have any say in how long this translation is?",
    {
        "output is cut at the training length limit, so a long sentence loses its end": (
            lambda length, longest: min(6 * length + 10, longest)
        ),
        "the limit is the source's length, but a translation is often longer": (
            lambda length, longest: length
        ),
    },
    bug_hunt=True,
)
