"""Corpora by name, and the phrasebook when a real one cannot be had."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from wordbyword.collector import uncollected
from wordbyword.corpora.brown import brown
from wordbyword.corpora.columns import Columns
from wordbyword.corpora.corpus import Corpus, Sentences
from wordbyword.corpora.download import CorpusUnavailable
from wordbyword.corpora.pair_file import Paths, read_pairs
from wordbyword.corpora.phrasebook import phrasebook, phrasebook_english
from wordbyword.corpora.tatoeba import tatoeba
from wordbyword.errors import WordByWordError
from wordbyword.settings import unknown

Fallback = Callable[[str], None] | None
PAIRS: dict[str, Callable[[], Corpus]] = {"tatoeba": tatoeba, "phrasebook": phrasebook}
SENTENCES = {"brown": brown, "phrasebook": phrasebook_english}


@uncollected()
def load_pairs(
    corpus: Paths = "tatoeba",
    *,
    reverse: bool = False,
    languages: str | Sequence[str] | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    on_fallback: Fallback = None,
) -> Corpus:
    """Load "tatoeba", "phrasebook", a pair file, or two line-aligned files.

    `columns` names the source and the target, where a file's header and content do not settle it.
    `languages` follows their order, or else the file's, before any reversal. A missing corpus
    is an error, unless `on_fallback` is given: it is then told why the phrasebook is used.
    """
    if isinstance(corpus, str) and (
        corpus in PAIRS or corpus.isalpha() and not Path(corpus).exists()
    ):
        if languages or encoding or columns:
            raise WordByWordError(
                "languages, encoding and columns describe your own file: give its path"
            )
        loaded = _by_name(corpus, PAIRS, on_fallback)
    else:
        loaded = read_pairs(corpus, languages, encoding, columns)
    return loaded.reverse() if reverse else loaded


def load_sentences(corpus: str = "brown", *, on_fallback: Fallback = None) -> Sentences:
    """Load "brown", or the English side of "phrasebook"."""
    return _by_name(corpus, SENTENCES, on_fallback)


def _by_name[Loaded](
    name: str, loaders: dict[str, Callable[[], Loaded]], on_fallback: Fallback
) -> Loaded:
    mode = os.environ.get("WORDBYWORD_CORPUS", "")
    if mode not in ("", "phrasebook", "real"):
        raise unknown("WORDBYWORD_CORPUS", mode, ["phrasebook", "real"])
    if name not in loaders:
        raise unknown("corpus", name, list(loaders))
    try:
        return loaders["phrasebook" if mode == "phrasebook" else name]()
    except CorpusUnavailable as error:
        if on_fallback is None or mode == "real":
            raise
        on_fallback(str(error))
        return loaders["phrasebook"]()
