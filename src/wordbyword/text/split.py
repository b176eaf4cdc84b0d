"""Training, validation and test sets that share no source sentence."""

import hashlib
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import regex

BUCKETS = 20
_NOT_IN_KEY = regex.compile(r"[^\p{L}\p{N}\p{M}]+")


class Splits[Item](NamedTuple):
    train: list[Item]
    validation: list[Item]
    test: list[Item]


def sentence_key(sentence: str) -> str:
    """Sentences that differ only in case, spacing or punctuation have the same key."""
    return str(_NOT_IN_KEY.sub("", unicodedata.normalize("NFKC", sentence).casefold()))


def sentence_hash(sentence: str) -> int:
    """A large number that depends on the sentence's key and on nothing else."""
    return int.from_bytes(hashlib.sha256(sentence_key(sentence).encode()).digest())


def split[Item](items: Iterable[Item], numbers: Iterable[int]) -> Splits[Item]:
    """Deal items into 20 buckets by their numbers: 0 is test, 1 validation, the rest training."""
    splits: Splits[Item] = Splits([], [], [])
    held_out = {0: splits.test, 1: splits.validation}
    for item, number in zip(items, numbers, strict=True):
        held_out.get(number % BUCKETS, splits.train).append(item)
    return splits


def short_hash(sentence: str) -> int:
    """63 bits of `sentence_hash`: a run keeps these, and not the sentences that it trained on."""
    return sentence_hash(sentence) >> 193
