"""Pinyin and rough English for readers who know no Chinese."""

from collections.abc import Sequence
from functools import cache

import regex
from pypinyin import pinyin

from wordbyword.corpora.phrasebook import phrasebook_glosses
from wordbyword.resources import shipped

_HAN = regex.compile(r"\p{Han}")


@cache
def _glosses() -> dict[str, str]:
    return {**phrasebook_glosses(), **shipped("probes")["glosses"]}


@cache
def _word_pattern() -> str:
    known = "|".join(sorted(_glosses(), key=len, reverse=True))
    return rf"(?s){known}|."


def _words(text: str) -> list[tuple[str, list[str]]]:
    """The longest words that have a gloss, and otherwise single characters, with their sounds."""
    # The whole text goes to pypinyin, since a character's sound can depend on its neighbours.
    sounds = iter(pinyin(text, errors=list))  # type: ignore[arg-type]
    words = regex.findall(_word_pattern(), text)
    return [(word, [next(sounds)[0] for _ in word]) for word in words]


def annotated(sentence: str, language: str = "zh") -> str:
    """A Chinese sentence with its pinyin and word-by-word glosses on two more lines."""
    if language != "zh" or not _HAN.search(sentence):
        return sentence
    words = [(word, sounds) for word, sounds in _words(sentence) if _HAN.match(word)]
    glosses = " · ".join(_glosses().get(word, "?") for word, _ in words)
    return "\n".join([sentence, " ".join("".join(sounds) for _, sounds in words), glosses])


def token_labels(tokens: Sequence[str], language: str = "zh") -> list[str]:
    """Labels for a plot: each Chinese token with its pinyin, and the gloss of its word."""
    if language != "zh":
        return list(tokens)
    notes = ((word, sound) for word, sounds in _words("".join(tokens)) for sound in sounds)
    labels = []
    for token in tokens:
        words, sounds = zip(*(next(notes) for _ in token))
        gloss = f"{_glosses()[words[-1]]}  ·  " if words[-1] in _glosses() else ""
        labels.append(
            f"{gloss}{''.join(sounds).lstrip('▁')} {token}" if _HAN.search(token) else token
        )
    return labels
