"""Text in one language, ready for a language model."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from wordbyword.corpora.corpus import Sentences
from wordbyword.special_tokens import EOS, SOS
from wordbyword.text.split import split
from wordbyword.text.vocabulary import Vocabulary


@dataclass(frozen=True, repr=False)
class Text:
    """Sentences as ids, split three ways."""

    name: str
    vocabulary: Vocabulary
    train: list[list[int]]
    validation: list[list[int]]
    test: list[list[int]]

    def __repr__(self) -> str:
        return (
            f"{self.name}: {len(self.train):,} training, {len(self.validation):,} validation and "
            f"{len(self.test):,} test sentences; a vocabulary of {len(self.vocabulary):,}"
        )


def prepare_text(
    corpus: Sentences, words: int = 1998, vocabulary: Vocabulary | None = None
) -> Text:
    """Split by sentence number, and keep the commonest training words: 2,000 with SOS and EOS."""
    parts = split(corpus.sentences, range(len(corpus.sentences)))
    known = vocabulary or Vocabulary.build(parts.train, limit=words)
    return Text(corpus.name, known, *([known.encode(s) for s in part] for part in parts))


def bigrams(sentences: list[list[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every token that is to be predicted, EOS included, and the token before it."""
    previous = np.fromiter(chain.from_iterable((SOS, *s) for s in sentences), np.int64)
    following = np.fromiter(chain.from_iterable((*s, EOS) for s in sentences), np.int64)
    return previous, following
