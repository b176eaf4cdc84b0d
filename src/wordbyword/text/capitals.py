"""Models see lower case only. This takes capitals off, and puts them back as the corpus would."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wordbyword.corpora.corpus import spread
from wordbyword.text.tokenise import NO_SPACE

_SENTENCE_ENDS = frozenset(".!?")


@dataclass
class Capitals:
    words: dict[str, str] = field(default_factory=dict)  # {"tom": "Tom", "i": "I"}
    at_start: bool = True  # does a sentence begin with one?
    turkic: bool = False  # are I and İ the capitals of ı and i?

    def lower(self, text: str) -> str:
        # Python lowers İ to an i with a second dot.
        return (text.replace("I", "ı") if self.turkic else text).replace("İ", "i").lower()

    def learn_letters(self, sentences: Sequence[str]) -> None:
        """About one letter in twenty-five of Turkish is ı. A Turkish name elsewhere is not that."""
        sample = "".join(spread(sentences, 2000))
        self.turkic = sample.count("ı") + sample.count("İ") > len(sample) / 200

    def learn_words(self, sentences: Iterable[Sequence[str]]) -> None:
        """Find each word's commonest form inside a sentence, and how sentences begin."""
        inside: Counter[str] = Counter()
        first: Counter[str] = Counter()
        for tokens in sentences:
            starts = _sentence_starts(tokens)
            inside.update(token for i, token in enumerate(tokens) if i not in starts)
            first.update(tokens[i] for i in starts)
        upper = sum(count for form, count in first.items() if form[0].istitle())
        self.at_start = upper > sum(count for form, count in first.items() if form[0].islower())
        # A first word's capital tells us nothing if all have one. Any further capitals do: "OK".
        telling = {f: 0 for f in first if not self.at_start or f[1:] != f[1:].lower()}
        counts = telling | dict(inside)
        commonest = {self.lower(f): f for f in sorted(counts, key=lambda f: (counts[f], f))}
        self.words = {word: form for word, form in sorted(commonest.items()) if form != word}

    def restore(self, tokens: Sequence[str]) -> list[str]:
        restored = [self.words.get(token, token) for token in tokens]
        for i in _sentence_starts(tokens) if self.at_start else ():
            if (word := restored[i]) == tokens[i]:  # "iPhone" stays as it is
                capital = "İ" if self.turkic and word[0] == "i" else word[0].title()
                restored[i] = capital + word[1:]
        return restored


def _sentence_starts(tokens: Sequence[str]) -> set[int]:
    starts, waiting = set(), True
    for i, token in enumerate(tokens):
        if token in _SENTENCE_ENDS:
            waiting = True
        elif waiting and token[0].isalnum():
            if list(tokens[max(i - 2, 0) : i]) != [".", NO_SPACE]:  # not within "a.m."
                starts.add(i)
            waiting = False
    return starts
