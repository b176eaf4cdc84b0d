"""Corpora by name, and the phrasebook when a real one cannot be had."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from wordbyword.corpora.brown import brown
from wordbyword.corpora.corpus import Corpus, Sentences
from wordbyword.corpora.download import CorpusUnavailable
from wordbyword.corpora.pair_file import read_pairs
from wordbyword.corpora.phrasebook import phrasebook, phrasebook_english
from wordbyword.corpora.tatoeba import tatoeba
from wordbyword.errors import WordByWordError
from wordbyword.settings import unknown

Loaded = TypeVar("Loaded")
Fallback = Callable[[str], None] | None
PAIRS: dict[str, Callable[[], Corpus]] = {"tatoeba": tatoeba, "phrasebook": phrasebook}
SENTENCES = {"brown": brown, "phrasebook": phrasebook_english}


def load_pairs(
    corpus: str | Path | Sequence[str | Path] = "tatoeba",
    *,
    reverse: bool = False,
    languages: str | Sequence[str] | None = None,
    encoding: str | None = None,
    on_fallback: Fallback = None,
) -> Corpus:
    """Load "tatoeba", "phrasebook", a pair file, or two line-aligned files.

    `languages` names the columns as they stand in the file, before any reversal. A missing
    corpus is an error, unless `on_fallback` is given: it is then told why the phrasebook is used.
    """
    if isinstance(corpus, str) and (
        corpus in PAIRS or corpus.isalpha() and not Path(corpus).exists()
    ):
        if languages or encoding:
            raise WordByWordError("languages and encoding describe your own file: give its path")
        loaded = _by_name(corpus, PAIRS, on_fallback)
    else:
        paths = [corpus] if isinstance(corpus, str | Path) else corpus
        loaded = read_pairs(paths, languages, encoding)
    return loaded.reverse() if reverse else loaded


def load_sentences(corpus: str = "brown", *, on_fallback: Fallback = None) -> Sentences:
    """Load "brown", or the English side of "phrasebook"."""
    return _by_name(corpus, SENTENCES, on_fallback)


def describe_origin(corpus: Corpus) -> dict[str, Any]:
    """What a run records of its corpus: enough to find it again, and to know it when found."""
    recorded = ("name", "languages", "encoding", "synthetic", "files", "reversed")
    return {key: getattr(corpus, key) for key in recorded} | {"fingerprint": corpus.fingerprint()}


def load_origin(origin: dict[str, Any]) -> Corpus:
    """The very corpus that `describe_origin` described, or an error."""
    if origin["files"]:
        languages = tuple(origin["languages"][:: -1 if origin["reversed"] else 1])
        corpus = replace(read_pairs(origin["files"], None, origin["encoding"]), languages=languages)
    elif origin["name"] in PAIRS:
        corpus = PAIRS[origin["name"]]()
    else:
        raise WordByWordError(f"{origin['name']} came from no file: name one with --data FILE")
    corpus = corpus.reverse() if origin["reversed"] else corpus
    if corpus.fingerprint() != origin["fingerprint"]:
        raise WordByWordError(
            f"{origin['name']} has changed since this run was trained on it. "
            "To score the run on it as it is now, use evaluate --data FILE"
        )
    return corpus


def _by_name(name: str, loaders: dict[str, Callable[[], Loaded]], on_fallback: Fallback) -> Loaded:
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
