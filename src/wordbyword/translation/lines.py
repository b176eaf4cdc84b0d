"""A line as the sentences that a model reads, and their translations as one line again."""

from functools import reduce
from typing import NamedTuple

from wordbyword.corpora.limits import MAX_CHARACTERS
from wordbyword.corpora.scripts import language_by_script, script_name
from wordbyword.errors import WordByWordError
from wordbyword.text.codec import Codec
from wordbyword.text.dataset import MAX_TOKENS
from wordbyword.text.numbers import (
    NUMBER,
    NUMERAL,
    STAND_IN,
    STAND_INS,
    hide_numbers,
    restore_numbers,
)
from wordbyword.text.sentences import split_sentences
from wordbyword.translation.search import Hypothesis

MAX_LINE = 10_000  # characters
CUT_SHORT = "the translation was ended by the length limit, not by the model"
TOO_MANY_NUMBERS = f"only the first {len(STAND_INS)} numbers of a sentence are sure to be kept"


class Sentence(NamedTuple):
    """As the model will read it."""

    tokens: list[str]
    numbers: list[str]  # what its stand-ins stand for
    more_numbers: bool = False  # than there are stand-ins


class Found(NamedTuple):
    """What the search made of one sentence."""

    hypotheses: list[Hypothesis]  # best first
    cut_short: bool  # the best ran into the length limit


class Alternative(NamedTuple):
    text: str
    log_probability: float
    score: float


class Translation(NamedTuple):
    """All that came of one line."""

    alternatives: list[Alternative]  # best first; none for a blank line
    unknown: list[str]  # the tokens that the model saw only as UNK
    warnings: list[str]  # reasons not to trust it

    @property
    def text(self) -> str:
        return self.alternatives[0].text if self.alternatives else ""


def read_line(line: str, source: Codec, keep_numbers: bool | None) -> list[Sentence]:
    sentences = split_sentences(source.clean(line[:MAX_LINE]), source.language)
    read = [read_sentence(sentence, source, keep_numbers) for sentence in sentences]
    longest = max(map(len, sentences)), max(len(sentence.tokens) for sentence in read)
    if len(line) > MAX_LINE or longest[0] > MAX_CHARACTERS or longest[1] > MAX_TOKENS:
        raise WordByWordError(
            f"too long: the limit is {MAX_TOKENS} tokens and {MAX_CHARACTERS} characters "
            f"for a sentence, and {MAX_LINE} characters for a line"
        )
    return [sentence for sentence in read if sentence.tokens]


def read_sentence(cleaned: str, source: Codec, keep_numbers: bool | None) -> Sentence:
    hiding = keep_numbers and NUMERAL.search(cleaned)
    text, numbers = hide_numbers(cleaned) if hiding else (cleaned, [])
    if not numbers:
        return Sentence(source.cut(cleaned), [])
    # SentencePiece would join a stand-in to any unknown character beside it.
    tokens = [part for token in source.cut(text) for part in STAND_IN.split(token) if part]
    return Sentence(tokens, numbers, len(NUMBER.findall(text)) > len(numbers))


def joined(line: list[Sentence], found: list[Found], target: Codec, most: int) -> list[Alternative]:
    """The best ways to pick one translation for each sentence, scored by their mean."""
    gap = "" if target.language in ("zh", "ja") else " "

    def best_together(first: list[Alternative], then: list[Alternative]) -> list[Alternative]:
        both = [
            Alternative(f"{a.text}{gap}{b.text}".strip(), a[1] + b[1], a.score + b.score)
            for a in first
            for b in then
        ]
        return sorted(both, key=lambda alternative: -alternative.score)[:most]

    def written(hypothesis: Hypothesis, numbers: list[str]) -> Alternative:
        text = restore_numbers(target.decode(hypothesis.ids), numbers, target.separators)
        return Alternative(text, hypothesis.log_probability, hypothesis.score / len(line))

    each = [
        [written(hypothesis, sentence.numbers) for hypothesis in one.hypotheses]
        for sentence, one in zip(line, found)
    ]
    return reduce(best_together, each) if each else []


def unknown_tokens(line: list[Sentence], source: Codec) -> list[str]:
    known = source.vocabulary.ids
    return list(dict.fromkeys(t for sentence in line for t in sentence.tokens if t not in known))


def doubts(line: list[Sentence], found: list[Found], reads: str) -> list[str]:
    """Reasons not to trust a line's translation by a run that `reads` that script."""
    return (
        _wrong_script(line, reads)
        + [CUT_SHORT] * any(one.cut_short for one in found)
        + [TOO_MANY_NUMBERS] * any(sentence.more_numbers for sentence in line)
    )


def _wrong_script(line: list[Sentence], reads: str) -> list[str]:
    text = "".join(t for sentence in line for t in sentence.tokens).replace("▁", "")
    if text.isascii() and reads == "Latin" or not any(map(str.isalpha, text)):
        return []
    if (script := script_name(language_by_script([text]))) == reads:
        return []
    return [f"the input is in the wrong script: {script}, where this run reads {reads}"]
