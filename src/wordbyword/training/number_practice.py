"""Teach a translator the stand-ins for numbers."""

from dataclasses import replace
from itertools import cycle, islice

from wordbyword.errors import WordByWordError
from wordbyword.text.dataset import Dataset
from wordbyword.text.numbers import STAND_INS, numbers_are_copied, practice_pairs

SHARE = 0.04  # of the training set, at most


def should_keep_numbers(data: Dataset, wanted: bool | None) -> bool:
    """None goes by the corpus."""
    able = all(STAND_INS[-1] in codec.vocabulary for codec in (data.source, data.target))
    if wanted and not able:
        raise WordByWordError("keep_numbers needs stand-ins, which init's vocabularies lack")
    return able and numbers_are_copied(data.pairs.train) if wanted is None else wanted


def with_number_practice(data: Dataset) -> Dataset:
    """A few more training examples: copies of pairs that have numbers, with stand-ins for them."""
    room = max(round(SHARE * len(data.train)), 20)
    found = list(islice(practice_pairs(data.pairs.train), 10 * room))
    several = [both for both in found if len(both[0].numbers) > 1]  # rarer, and harder
    chosen = islice(cycle(4 * several + found), min(room, 4 * len(found)))
    examples = [(data.source.encode(s.text), data.target.encode(t.text)) for s, t in chosen]
    return replace(data, train=[*data.train, *examples])
