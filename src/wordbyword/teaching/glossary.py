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


def _words(characters: str) -> list[str]:
    """Cut Chinese into the longest words that have a gloss, and single characters."""
    known = "|".join(sorted(_glosses(), key=len, reverse=True))
    return list(regex.findall(rf"{known}|\p{{Han}}|\P{{Han}}+", characters))


def _sound(word: str) -> list[str]:
    return [sounds[0] for sounds in pinyin(word)] if _HAN.match(word) else []


def annotated(sentence: str, language: str = "zh") -> str:
    """A Chinese sentence with its pinyin and word-by-word glosses on two more lines."""
    words = [word for word in _words(sentence) if _HAN.match(word)]
    if language != "zh" or not words:
        return sentence
    sounds = " ".join("".join(_sound(word)) for word in words)
    return "\n".join([sentence, sounds, " · ".join(_glosses().get(word, "?") for word in words)])


def token_labels(tokens: Sequence[str], language: str = "zh") -> list[str]:
    """Labels for a plot: each character with its pinyin, and the gloss of the word it is in."""
    if language != "zh":
        return list(tokens)
    notes = []
    for word in _words("".join(token if _HAN.match(token) else " " for token in tokens)):
        gloss = f"“{_glosses()[word]}”  " if word in _glosses() else ""
        notes += [(gloss, sound) for sound in _sound(word)] or [("", "")] * len(word)
    labels, at = [], 0
    for token in tokens:
        own = notes[at : at + (len(token) if _HAN.match(token) else 1)]
        labels.append(f"{own[0][0]}{''.join(sound for _, sound in own)} {token}".strip())
        at += len(own)
    return labels
