"""Cut Chinese into words, and choose each word's sound and sense by its neighbours."""

from functools import cache
from typing import NamedTuple

import regex

from wordbyword.corpora.phrasebook import phrasebook_glosses
from wordbyword.resources import shipped
from wordbyword.teaching.dictionary import NAME, entries, look_up
from wordbyword.text.normalise import convert_script

HAN = regex.compile(r"\p{Han}")
# Chinese; a number or foreign word, such as 3.5% or 10:30; any other single character.
_RUN = regex.compile(r"(?sV1)\p{Han}+|([\w--\p{Han}]+)(?:[.,:/'’-](?1))*[%％]?|.")
_REACH = 8  # how many words on each side a rule can see


class Word(NamedTuple):
    """A syllable with its tone number for each character. What is not Chinese has none."""

    text: str
    syllables: list[str]
    gloss: str


def _rows(table: str) -> list[list[str]]:
    return [line.split(" | ") for line in shipped("glosses")[table]]


def _pattern(where: str) -> regex.Pattern[str]:
    classes = shipped("glosses")["classes"]
    return regex.compile(regex.sub(r"\{([a-z]+)\}", lambda name: f"(?:{classes[name[1]]})", where))


@cache
def _overrides() -> dict[str, tuple[str, str]]:
    """The sound, or "" for the dictionary's, and the gloss."""
    rows = _rows("words") + _rows("whole")
    return {word: ("".join(sound), gloss) for word, *sound, gloss in rows}


@cache
def _rules() -> dict[str, list[tuple[regex.Pattern[str], str, str]]]:
    """For a word: where it has another sound or sense, that sound, and that gloss."""
    counters = [[c, "{count}_", sound, f"(counter: {of})"] for c, sound, of in _rows("counters")]
    rules: dict[str, list[tuple[regex.Pattern[str], str, str]]] = {}
    for word, where, sound, gloss in _rows("rules") + counters:
        rules.setdefault(word, []).append((_pattern(where), sound, gloss))
    return rules


@cache
def _whole_words() -> regex.Pattern[str]:
    return regex.compile(f"({'|'.join(word for word, _ in _rows('whole'))})")


@cache
def _two_words() -> regex.Pattern[str]:
    """What the dictionary may list as one word, but reads better as two."""
    counters = "".join(counter for counter, *_ in _rows("counters"))
    return _pattern("|".join([f"{{count}}[个{counters}]", *shipped("glosses")["apart"]]))


_phrasebook_glosses = cache(phrasebook_glosses)


def _is_word(text: str) -> bool:
    if len(text) == 1 or text in _overrides():
        return True
    if text not in entries() or _two_words().fullmatch(text):
        return False
    # 湖里 and 山上 are listed as districts, but nearly always mean "in the lake" and "on the hill".
    return text[-1] not in "里上下" or look_up(text)[1] != NAME


def _cost(words: list[str]) -> tuple[int, int]:
    everyday = sum(word in _overrides() or word in _phrasebook_glosses() for word in words)
    return len(words), -everyday


def _pieces(text: str) -> list[str]:
    """The fewest words that spell the text; of equals, the most everyday ones."""
    best: list[list[str]] = [[]]
    for end in range(1, len(text) + 1):
        ways = ([*best[i], text[i:end]] for i in range(end)[::-1] if _is_word(text[i:end]))
        best.append(min(ways, key=_cost))
    return best[-1]


def _cut(text: str) -> list[str]:
    import rjieba  # it loads its dictionary, which takes half a second

    words = []
    for run in (found[0] for part in _whole_words().split(text) for found in _RUN.finditer(part)):
        if HAN.match(run) and not _whole_words().fullmatch(run):
            words += [piece for word in rjieba.cut(run, False) for piece in _pieces(word)]
        else:
            words.append(run)
    return words


def _part_of_speech(word: str) -> str:
    """The word's usual one, by its first letter: n for a noun, t for a time, v for a verb."""
    import rjieba

    return rjieba.tag(word, False)[-1][1][0] if HAN.match(word) else "x"


def _choose(word: str, before: list[str], after: list[str]) -> tuple[str, str]:
    """The sound and the gloss that the word has between these others."""
    if word in _rules():
        kinds = _part_of_speech("".join(before[-1:])) + _part_of_speech("".join(after[:1]))
        left, right = ("".join(side).replace("_", " ") for side in (before, after))
        for where, sound, gloss in _rules()[word]:
            if where.search(f"{left}_{right}\n{kinds}"):
                return sound, gloss
    usual_sound, usual_gloss = look_up(word, _phrasebook_glosses().get(word, ""))
    sound, gloss = _overrides().get(word, ("", ""))
    return sound or usual_sound, gloss or usual_gloss


def read(sentence: str) -> list[Word]:
    """Words that spell the sentence in simplified script, character for character."""
    words = _cut(convert_script(sentence, "zh"))
    found = []
    for i, word in enumerate(words):
        if HAN.match(word):
            before, after = words[max(0, i - _REACH) : i], words[i + 1 : i + 1 + _REACH]
            sound, gloss = _choose(word, *([w for w in s if w.strip()] for s in (before, after)))
            found.append(Word(word, sound.split(), gloss))
        else:
            found.append(Word(word, [], word if word[0].isalnum() else ""))
    return found
