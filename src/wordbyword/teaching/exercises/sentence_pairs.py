"""Lesson 04."""

import re
from collections import Counter
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from wordbyword.special_tokens import EOS, PAD, SOS, UNK
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import some, words


def clean(sentence: str) -> str:
    kept = re.sub(r"[^\w.!?]+", " ", sentence.lower())  # \w: letters and digits of any script
    return kept.strip()


def _untidy(random: Generator, n: int) -> tuple[str]:
    names, marks = words(random, n - 1, "Zoë 小明 ЮЛЯ Tom"), words(random, n, ", ; — $ ( “ ， . ?")
    rest = "".join(f"{mark} {name}" for mark, name in zip(marks, names))
    return (f"{'« ' * (n > 3)}I am {random.integers(10, 99)}{rest}!{marks[-1] * (n > 4)}",)


Exercise(
    clean,
    _untidy,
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
    lambda random, n: (
        words(random, n + 2, "the cat dog yak"),
        dict(zip(["the", "cat", "dog"], (4 + random.permutation(n + 1)).tolist())),
    ),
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


class Vocabulary:
    def __init__(self, sentences: list[list[str]], min_count: int) -> None:
        counts = Counter(token for sentence in sentences for token in sentence)
        kept = [token for token, count in counts.most_common() if count >= min_count]
        self.tokens = ["<pad>", "<unk>", "<s>", "</s>"] + kept  # a token's place is its id
        self.ids = {token: i for i, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: list[str]) -> list[int]:
        return [self.ids.get(token, UNK) for token in tokens]

    def decode(self, ids: list[int]) -> list[str]:
        return [self.tokens[i] for i in ids]


_SENTENCES = [["the", "cat", "saw", "the", "dog", "the"], ["a", "cat"], ["茶", "茶", "Dog"]]


def counts_its_tokens(kind: Any) -> None:
    """it holds the four special tokens, and those seen `min_count` times or more"""
    for min_count, kept in [(1, 7), (2, 3), (3, 1)]:
        size = len(kind([*map(list, _SENTENCES)], min_count))
        assert size == 4 + kept, (
            f"From {_SENTENCES} with min_count={min_count}, it should hold 4 special tokens and "
            f"{kept} others, and it holds {size} in all."
        )


def puts_the_special_tokens_first(kind: Any) -> None:
    """ids 0 to 3 are <pad>, <unk>, <s> and </s>"""
    got = kind(_SENTENCES, 1).decode([PAD, UNK, SOS, EOS])
    assert got == ["<pad>", "<unk>", "<s>", "</s>"], f"decode([0, 1, 2, 3]) gives {got!r}."


def goes_there_and_back(kind: Any) -> None:
    """decode undoes encode, and any other token becomes UNK"""
    vocabulary, tokens = kind(_SENTENCES, 2), ["茶", "the", "cat", "the"]
    kind([["other", "other"]], 1)  # which must not disturb the first
    ids = vocabulary.encode(tokens)
    assert isinstance(ids, list) and all(isinstance(i, int) for i in ids) and len(ids) == 4, (
        f"encode should give a list with one id for each token, and for {tokens} it gives {ids!r}."
    )
    assert set(ids) == {4, 5, 6}, f"Its three words should have the ids 4, 5 and 6, not {ids}."
    assert vocabulary.decode(ids) == tokens, f"{tokens} comes back as {vocabulary.decode(ids)!r}."
    assert vocabulary.encode(["dog", "yak"]) == [UNK, UNK] and len(vocabulary) == 7, (
        "A rare or unseen token should become UNK, and leave the vocabulary as it was."
    )


Exercise(
    Vocabulary,
    hint="Lesson 04, 'Words or characters?'. Count with a Counter. Keep a list of tokens that "
    "starts with the four special ones, and a dictionary from each token to its place there.",
    behaviours=[counts_its_tokens, puts_the_special_tokens_first, goes_there_and_back],
)


def leaked(train: list[tuple[str, str]], test: list[tuple[str, str]]) -> list[str]:
    seen = {source.lower() for source, _ in train}  # whatever it was translated as
    return [source for source, _ in test if source.lower() in seen]


def _in_any_form(sources: Any) -> list[str]:
    """Their order, their capitals and any repeats are the learner's choice."""
    return sorted({source.lower() for source in sources})


Exercise(
    leaked,
    lambda random, n: tuple(
        list(
            zip(words(random, size, "Go. go. GO. Hi. hi. Run. Sit."), words(random, size, "走 去"))
        )
        for size in (n, some(random, n + 2, 2))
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
    compare=_in_any_form,
)


def decoder_rows(ids: list[int], width: int) -> tuple[list[int], list[int]]:
    padding = [PAD] * (width - len(ids) - 1)
    return [SOS, *ids, *padding], [*ids, EOS, *padding]


Exercise(
    decoder_rows,
    lambda random, n: (random.integers(4, 10, n).tolist(), n + some(random, 4)),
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
    parts=["the row that is read", "the row that is predicted"],
)


def collate(examples: list[tuple[list[int], list[int]]]) -> tuple[Tensor, Tensor, Tensor]:
    S = max(len(source) for source, _ in examples) + 1  # one more, for EOS or SOS
    T = max(len(target) for _, target in examples) + 1
    sources = [source + [EOS] + [PAD] * (S - len(source) - 1) for source, _ in examples]
    reads, predicts = zip(*(decoder_rows(target, T) for _, target in examples))
    return torch.tensor(sources), torch.tensor(reads), torch.tensor(predicts)


def _examples(random: Generator, n: int) -> tuple[Any, ...]:
    def sentence() -> Any:
        return random.integers(4, 10, some(random, n + 1)).tolist()

    return ([(sentence(), sentence()) for _ in range(some(random, n, 2 if n < 5 else 1))],)


def _without_eos(examples: Any) -> Any:
    source, *targets = collate(examples)
    return source.masked_fill(source == EOS, PAD)[:, :-1], *targets


Exercise(
    collate,
    _examples,
    "Find the longest source and the longest target, and add 1 to each. Build lists of equal "
    "length, with decoder_rows for the targets, and give each list of lists to torch.tensor.",
    {
        "the sources have no EOS": _without_eos,
        "a source's EOS comes after its padding, but it belongs directly after the last word": (
            lambda e: (F.pad(_without_eos(e)[0], (0, 1), value=EOS), *collate(e)[1:])
        ),
        "target_in and target_out are swapped": lambda e: [collate(e)[i] for i in (0, 2, 1)],
    },
    parts=["source", "target_in", "target_out"],
)
