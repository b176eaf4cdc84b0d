"""Pinyin and rough English for readers who know no Chinese."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, islice

from wordbyword.teaching.edition import glossed_in
from wordbyword.teaching.reading import HAN, read

_TONE_MARKS = {"1": "\u0304", "2": "\u0301", "3": "\u030c", "4": "\u0300"}
_MARKED_VOWEL = re.compile(r"[ae]|o(?=u)|[iouü](?![aeiouü])")


def _pinyin(syllables: Sequence[str]) -> str:
    """Numbered syllables as one word: nu:3 er2 is nǚ'ér."""
    text = ""
    for syllable in syllables:
        mark = _TONE_MARKS.get(syllable[-1], "")
        letters = syllable.rstrip("12345").replace("u:", "ü")
        text += "'" if text and letters[0] in "aeo" else ""
        text += _MARKED_VOWEL.sub(rf"\g<0>{mark}", letters, count=1)
    return unicodedata.normalize("NFC", text)


def annotated(sentence: str, language: str = "zh") -> str:
    """A Chinese sentence with its pinyin and word-by-word glosses on two more lines."""
    if language != "zh" or not glossed_in() or not HAN.search(sentence):
        return sentence
    words = [word for word in read(sentence) if word.gloss]
    sounds = " ".join(_pinyin(word.syllables) or word.text for word in words)
    return "\n".join([sentence, sounds, " · ".join(word.gloss for word in words)])


def token_labels(tokens: Sequence[str], language: str = "zh") -> list[str]:
    """Labels for a plot: each Chinese token with its pinyin, and the glosses of its words."""
    if language != "zh" or not glossed_in():
        return list(tokens)
    words = read("".join(tokens))
    places = ((n, i) for n, word in enumerate(words) for i in range(len(word.text)))
    labels = []
    for token in tokens:
        sounds, glosses = [], []
        for n, own in groupby(islice(places, len(token)), key=lambda place: place[0]):
            text, syllables, gloss = words[n]
            indices = [i for _, i in own]
            part = slice(indices[0], indices[-1] + 1)
            if gloss:
                sounds.append(_pinyin(syllables[part]) or text[part])
                glosses.append(gloss)
        label = f"{' '.join(glosses)}  ·  {' '.join(sounds)} {token}"
        labels.append(label if HAN.search(token) else token)
    return labels
