"""A test of memory alone: the translation of a row of random letters is the same row."""

import random
import string

from wordbyword.corpora.corpus import Corpus, Pair


def copying(size: int = 12_000, longest: int = 16) -> Corpus:
    """Every length from 4 up is equally common, and no letter helps to guess another."""
    rng = random.Random(0)
    lengths = (rng.randint(4, longest) for _ in range(size))
    rows = (" ".join(rng.choices(string.ascii_lowercase, k=length)) for length in lengths)
    pairs = [Pair(row, row, line) for line, row in enumerate(rows, 1)]
    return Corpus("random letters", pairs, ("en", "en"), synthetic=True)
