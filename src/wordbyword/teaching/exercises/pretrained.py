"""Lesson 12."""

from typing import Any

from numpy.random import Generator

from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import mask, some, tensor, words
from wordbyword.translation.meaning import mean_vectors


def word_pieces(word: str, known: set[str]) -> list[str]:
    pieces: list[str] = []
    while word:
        mark = "##" if pieces else ""
        fits = [end for end in range(1, len(word) + 1) if mark + word[:end] in known]
        if not fits:
            return ["<unk>"]
        pieces.append(mark + word[: max(fits)])
        word = word[max(fits) :]
    return pieces


def _spelling(random: Generator, n: int) -> tuple[Any, ...]:
    word = "".join(words(random, 1, "un play s") + words(random, n // 2, "play er ers s un s x"))
    return word, {"un", "play", "p", "s", "player", "##play", "##er", "##ers", "##s", "##e", "##r"}


def _unmarked(word: str, known: set[str]) -> list[str]:
    return [piece.removeprefix("##") for piece in word_pieces(word, known)]


Exercise(
    word_pieces,
    _spelling,
    "Try word[:end] for end from len(word) downwards, with ## in front unless it is the first "
    "piece. Cut the piece off, and go round again.",
    {"every piece but the first keeps its ##": _unmarked},
)


def with_replay(new: list[Any], old: list[Any], every: int) -> list[Any]:
    wanted = len(new) // every
    return new + old[:: len(old) // wanted][:wanted]


Exercise(
    with_replay,
    lambda random, n: (
        [f"new {i}" for i in range(some(random, 2 * n + 2, n + 2))],
        [f"old {i}" for i in range(some(random, 3 * n + 4, 2 * n + 2))],
        some(random, 2),
    ),
    "Let wanted be how many old pairs you need. old[::gap] takes every gap-th, maybe too many.",
    {
        "the old pairs all come from the start of the list, and a corpus is often sorted, so they "
        "are only its shortest sentences": lambda new, old, every: new + old[: len(new) // every],
        "all the old pairs are used, and they would swamp the new": lambda new, old, _: new + old,
    },
)


def _states(random: Generator, n: int) -> tuple[Any, ...]:
    length = some(random, n + 2, 2)
    return tensor(random, n, length, some(random, 4, 2)), mask(random, n, length)


Exercise(
    mean_vectors,
    _states,
    "Multiply by real[..., None], sum over the positions, and divide by each sentence's length.",
    {
        "the padding is averaged in, so a sentence's vector depends on its batch": (
            lambda states, real: states.mean(1)
        ),
        "the padding is left out of the sum, but still counted in the length": (
            lambda states, real: (states * real[..., None]).mean(1)
        ),
    },
)
