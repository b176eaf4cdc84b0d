"""What every source of text is turned into."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import NamedTuple

# (source word, target character): positions in a pair that translate each other.
Alignment = frozenset[tuple[int, int]]


class Pair(NamedTuple):
    """A sentence and its translation. Only the phrasebook knows its alignments."""

    source: str
    target: str
    line: int = 0
    alignment: Alignment | None = None


class Skipped(NamedTuple):
    """A row of a file that gave no pair, and why."""

    line: int
    reason: str


@dataclass(frozen=True, repr=False)
class Corpus:
    """Sentence pairs, with what is known about where they came from."""

    name: str
    pairs: list[Pair]
    languages: tuple[str, str]
    encoding: str = "utf-8"
    skipped: tuple[Skipped, ...] = ()
    synthetic: bool = False
    files: tuple[str, ...] = ()
    reversed: bool = False

    def __repr__(self) -> str:
        note = " (synthetic, model-written)" if self.synthetic else ""
        return f"{self.name}{note}: {len(self.pairs):,} pairs, {' → '.join(self.languages)}"

    def reverse(self) -> "Corpus":
        """The same corpus, translated the other way."""
        pairs = [Pair(pair.target, pair.source, pair.line) for pair in self.pairs]
        return replace(
            self, pairs=pairs, languages=self.languages[::-1], reversed=not self.reversed
        )

    def fingerprint(self) -> str:
        """A hash of the sentences alone: the same pairs in another file format give the same."""
        return hashlib.sha256(json.dumps([pair[:2] for pair in self.pairs]).encode()).hexdigest()


@dataclass(frozen=True, repr=False)
class Sentences:
    """Text in one language, as lower-cased tokens, for language models."""

    name: str
    sentences: list[list[str]]
    synthetic: bool = False
