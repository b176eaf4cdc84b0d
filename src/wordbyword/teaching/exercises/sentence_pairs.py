"""Lesson 04."""

import re
from collections import Counter

from wordbyword.special_tokens import EOS, PAD, SOS, UNK
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import words


def clean(sentence: str) -> str:
    kept = re.sub(r"[^\w.!?]+", " ", sentence.lower())  # \w: letters and digits of any script
    return kept.strip()


Exercise(
    clean,
    lambda random, n: (f"I am {random.integers(10, 99)}, {words(random, 1, 'Zoë 小明')[0]}!",),
    r"In a regular expression, \w matches the letters and digits of every script.",
    {
        "a-z is all that is kept, so digits, accents and Chinese are deleted": (
            lambda s: re.sub(r"[^a-z.!?]+", " ", s.lower()).strip()
        ),
        "digits survive now, but accented and Chinese letters are still deleted": (
            lambda s: re.sub(r"[^a-z0-9.!?]+", " ", s.lower()).strip()
        ),
        'digits are deleted, so "I am 18" equals "I am 80"': lambda s: clean(re.sub(r"\d", "", s)),
    },
    bug_hunt=True,
)


def known_words(train: list[str], test: list[str]) -> list[str]:
    counts = Counter(train)  # the test set may not be consulted, even for this
    return sorted(word for word, count in counts.items() if count >= 2)


Exercise(
    known_words,
    lambda random, n: tuple(words(random, 3 * n, "a b c d e f g") for _ in range(2)),
    "Which of the two lists would a real translator have, on the day that it is built?",
    {
        "the vocabulary is built on all the data, so the test set has leaked into the model": (
            lambda train, test: known_words(train + test, [])
        ),
        "words seen once are kept, so UNK would never be trained": lambda train, _: sorted(
            set(train)
        ),
    },
    bug_hunt=True,
)


def encode(tokens: list[str], ids: dict[str, int]) -> list[int]:
    return [ids.get(token, UNK) for token in tokens]


Exercise(
    encode,
    lambda random, n: ([*words(random, n), "yak"], {"the": 4, "cat": 5, "dog": 6, "saw": 7}),
    "A dictionary's get method takes a default.",
    {
        "an unseen word raises KeyError: it should become UNK": lambda ts, ids: [
            ids[t] for t in ts
        ],
        "unseen words are dropped, so the model never learns that something stood there": (
            lambda ts, ids: [ids[t] for t in ts if t in ids]
        ),
        "unseen words become PAD, which the model ignores: use UNK": (
            lambda ts, ids: [ids.get(t, PAD) for t in ts]
        ),
    },
)


def leaked(train: list[tuple[str, str]], test: list[tuple[str, str]]) -> list[str]:
    seen = {source.lower() for source, _ in train}  # whatever it was translated as
    return [source for source, _ in test if source.lower() in seen]


Exercise(
    leaked,
    lambda random, n: tuple(
        list(zip(words(random, n, "Go. go. Hi. Run."), words(random, n, "走 去"))) for _ in range(2)
    ),
    "Make a set of the lower-cased training sources, and ignore the targets.",
    {
        "you compared whole pairs, but a source with a second translation has leaked too": (
            lambda train, test: [
                s for s, t in test if (s.lower(), t) in {(a.lower(), b) for a, b in train}
            ]
        ),
        "sources that differ only in capitals are the same to the model": (
            lambda train, test: [s for s, _ in test if s in dict(train)]
        ),
    },
)


def decoder_rows(ids: list[int], width: int) -> tuple[list[int], list[int]]:
    padding = [PAD] * (width - len(ids) - 1)
    return [SOS, *ids, *padding], [*ids, EOS, *padding]


Exercise(
    decoder_rows,
    lambda random, n: (random.integers(4, 10, n).tolist(), n + 3),
    "Both rows have len(ids) + 1 real tokens, and the same amount of padding after them.",
    {
        "the rows are not shifted, so the model would learn to copy its input": (
            lambda ids, width: (decoder_rows(ids, width)[1],) * 2
        ),
        "EOS comes after the padding, but it belongs directly after the last word": (
            lambda ids, w: (decoder_rows(ids, w)[0], [*ids, *[PAD] * (w - len(ids) - 1), EOS])
        ),
        "there is no EOS to predict, so the model would never learn to stop": (
            lambda ids, w: (decoder_rows(ids, w)[0], [*ids, *[PAD] * (w - len(ids))])
        ),
        "the input row holds EOS, which is predicted but never read": (
            lambda ids, w: ([SOS, *decoder_rows(ids, w)[1][:-1]], decoder_rows(ids, w)[1])
        ),
    },
)
