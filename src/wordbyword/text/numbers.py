"""Numbers are copied, not translated: the model reads and writes a stand-in for each.

No corpus holds every number, and a small one holds too few for a model to learn to copy digits.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wordbyword.corpora.corpus import Pair
from wordbyword.text.normalise import normalise

STAND_INS = "①②③④⑤⑥"  # for a sentence's first number, its second, and so on
# A stand-in that was in the text already counts as a number, and so comes back as it was.
NUMBER = re.compile(
    r"(?:(?<![^\s(])[-−+])?"  # a sign
    r"(?:[0-9]{1,3}(?: [0-9]{3})+\b|[0-9]+)"  # 10 000, or any digits
    rf"(?:[.,:/-][0-9]+)*[%％]?|[{STAND_INS}]"
)
NUMERAL = re.compile(f"[0-9０-９{STAND_INS}]")  # without one, a sentence has no number
STAND_IN = re.compile(f"([{STAND_INS}])")
_TOUCHING = re.compile(
    rf"(?<=[{STAND_INS}0-9])[., ]?(?=[{STAND_INS}])|(?<=[{STAND_INS}])[., ]?(?=[0-9])"
)
_OCLOCK = re.compile(r"(?<=[0-9]:[0-9]{2})点[钟鐘]?")  # "at ①" is ①点, unless ① is a time like 7:45
_AMOUNT = re.compile(r"\D?[0-9]+([., ][0-9]{3})*([.,][0-9]+)?\D?")
_SEPARATOR = re.compile(r"([., ])(?=([0-9]+))")

# Numbers in words give many more sentences to practise on. "One" and 一 have too many other uses.
_ENGLISH = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_ENGLISH_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_UNITS = ["", *"一二三四五六七八九"]
_TENS = ["", "十", *(f"{unit}十" for unit in _UNITS[2:])]
_VALUES = (
    {word: n for n, word in enumerate(_ENGLISH.split("|"), 2)}
    | {word: 10 * n for n, word in enumerate(_ENGLISH_TENS.split("|"), 2)}
    | {_TENS[n // 10] + _UNITS[n % 10]: n for n in range(2, 100)}
    | {"两": 2}
)
_WORD = re.compile(rf"(?i:\b(?:{_ENGLISH}|{_ENGLISH_TENS})\b)|[零一二两三四五六七八九十百千万]+")
_ANY = re.compile(f"{NUMBER.pattern}|{_WORD.pattern}")
_DIGIT = re.compile("[0-9０-９]")


class Hidden(NamedTuple):
    text: str
    numbers: list[str]


def hide_numbers(sentence: str) -> Hidden:
    """From "It costs 1,250 dollars", the text "It costs ① dollars" and the list ["1,250"]."""
    numbers: list[str] = []

    def stand_in(number: re.Match[str]) -> str:
        if len(numbers) == len(STAND_INS):
            return number[0]
        numbers.append(number[0])
        return STAND_INS[len(numbers) - 1]

    return Hidden(NUMBER.sub(stand_in, normalise(sentence)), numbers)


def restore_numbers(text: str, numbers: Sequence[str], separators: Mapping[str, str]) -> str:
    """Put the numbers in place of their stand-ins, with the target language's separators."""

    def spelled(number: str) -> str:
        if not _AMOUNT.fullmatch(number):  # a date, say, or a version
            return number
        return _SEPARATOR.sub(lambda mark: separators.get(_role(mark), mark[0]), number)

    meanings = dict(zip(STAND_INS, map(spelled, numbers)))
    restored = STAND_IN.sub(lambda m: meanings.get(m[0], m[0]), _TOUCHING.sub(", ", text))
    return _OCLOCK.sub("", restored) if numbers else text


def hide_in_both(source: str, target: str) -> tuple[Hidden, Hidden] | None:
    """None unless the target has every number of the source, in digits or in words."""
    hidden, target, found = hide_numbers(source), normalise(target), []
    for number, stand_in in zip(hidden.numbers, STAND_INS):
        same = (m for m in _ANY.finditer(target) if _digits(m[0]) == _digits(number))
        if not (match := next(same, None)):
            return None
        target = target[: match.start()] + stand_in + target[match.end() :]
        found.append(match[0])
    return hidden, Hidden(target, found)


def practice_pairs(pairs: Iterable[Pair]) -> Iterator[tuple[Hidden, Hidden]]:
    """The pairs that have numbers, with stand-ins on both sides."""
    for pair in pairs:
        source = _WORD.sub(lambda word: str(_VALUES.get(word[0].lower(), word[0])), pair.source)
        if _DIGIT.search(source) and (both := hide_in_both(source, pair.target)):
            yield both


def numbers_are_copied(pairs: Sequence[Pair]) -> bool:
    """Not where they are the task itself, as in sums, dates to convert or numbers to spell."""
    numbered = [pair for pair in pairs if _DIGIT.search(pair.source)]
    if len(numbered) > len(pairs) / 2:
        return False
    sources, targets = [pair.source for pair in numbered], [pair.target for pair in numbered]
    return len(numbered) < 20 or share_kept(sources, targets) >= 1 / 3


def usual_separators(pairs: Iterable[Pair]) -> dict[str, str]:
    """For each separator that the targets never keep, what they have: 1,250 may be 1.250."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        if _DIGIT.search(pair.source) and (both := hide_in_both(pair.source, pair.target)):
            for ours, theirs in zip(both[0].numbers, both[1].numbers):
                there = {_digits(theirs[m.end() :]): m[0] for m in _SEPARATOR.finditer(theirs)}
                for mark in _SEPARATOR.finditer(ours):
                    votes[_role(mark)][there.get(_digits(ours[mark.end() :]), "")] += 1
    changed = {role: max(found, key=found.__getitem__) for role, found in votes.items()}
    return {
        role: mark
        for role, mark in changed.items()
        if role[0] not in votes[role] and (mark or role[1:])  # a decimal point must not vanish
    }


def numbers_lost(source: str, translation: str) -> list[str]:
    """The source's numbers that the translation does not have in digits."""
    written, lost = Counter(map(_digits, NUMBER.findall(normalise(translation)))), []
    for number in NUMBER.findall(normalise(source)):
        written[_digits(number)] -= 1
        lost += [number] * (written[_digits(number)] < 0)
    return lost


def share_kept(sources: Sequence[str], translations: Sequence[str]) -> float:
    """Of all the sources' numbers, the share that their translations have."""
    total = sum(len(NUMBER.findall(normalise(source))) for source in sources)
    return 1 - sum(map(len, map(numbers_lost, sources, translations))) / max(total, 1)


def _digits(number: str) -> str:
    return str(_VALUES.get(number.lower()) or re.sub("[.,:/ %％−+-]", "", number))


def _role(separator: re.Match[str]) -> str:
    """ ",000" for a comma that is followed by three digits, and "," for any other."""
    return separator[1] + "000" * (len(separator[2]) == 3)
