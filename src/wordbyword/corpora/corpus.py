"""What every source of text is turned into."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple

from wordbyword.terminal import printable

# (source word, target character): positions in a pair that translate each other.
Alignment = frozenset[tuple[int, int]]


def spread[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """A sample from all through a corpus, which may be sorted by length or by topic."""
    return items[:: len(items) // most + 1]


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
    columns: tuple[int, ...] = ()  # of one file, counted from 1, before any reversal
    column_labels: tuple[str, ...] = ()  # the same, or the two files, as they are shown

    def __repr__(self) -> str:
        note = " (synthetic, model-written)" if self.synthetic else ""
        return printable(f"{self.name}{note}: {len(self.pairs):,} pairs, {self.direction}")

    @property
    def direction(self) -> str:
        """A side whose language is not known goes by its column, or its file."""
        labels = self.column_labels[:: -1 if self.reversed else 1] or ("source", "target")
        return " → ".join(
            f"{'column ' * bool(self.columns)}{label}" if code.startswith("und") else code
            for code, label in zip(self.languages, labels)
        )

    def reading(self) -> dict[str, str]:
        """How a file was read, for its owner to check."""
        labels = self.column_labels[:: -1 if self.reversed else 1]
        middle = self.pairs[len(self.pairs) // 2 :][:1]
        sample = " → ".join(f"{pair.source} → {pair.target}" for pair in middle)
        return {"columns": " → ".join(labels), "encoding": self.encoding, "sample": sample}

    def reverse(self) -> "Corpus":
        """The same corpus, translated the other way."""
        pairs = [Pair(pair.target, pair.source, pair.line) for pair in self.pairs]
        return replace(
            self, pairs=pairs, languages=self.languages[::-1], reversed=not self.reversed
        )

    def fingerprint(self) -> str:
        """A hash of the sentences alone: the same pairs in another file format give the same."""
        digest = hashlib.sha256(b"[")
        for n, pairs in enumerate(batched(self.pairs, 10_000)):  # one JSON list, a part at a time
            part = json.dumps([pair[:2] for pair in pairs])[1:-1]
            digest.update(f"{', ' if n else ''}{part}".encode())
        digest.update(b"]")
        return digest.hexdigest()


@dataclass(frozen=True, repr=False)
class Sentences:
    """Text in one language, as lower-cased tokens, for language models."""

    name: str
    sentences: list[list[str]]
    synthetic: bool = False
