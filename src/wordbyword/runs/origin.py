"""What a run records of its corpus: enough to find it again, and to know it when found."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from wordbyword.corpora.catalogue import PAIRS
from wordbyword.corpora.columns import Columns
from wordbyword.corpora.corpus import Corpus
from wordbyword.corpora.pair_file import Paths, as_paths, read_pairs
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.errors import WordByWordError
from wordbyword.runs import version_1

Origin = dict[str, Any]
PLACE = ("name", "files", "encoding", "columns")  # these change when a corpus moves


def describe_origin(corpus: Corpus) -> Origin:
    origin = {key: getattr(corpus, key) for key in (*PLACE, "languages", "synthetic", "reversed")}
    return origin | {"fingerprint": corpus.fingerprint()}


def load_origin(
    origin: Origin,
    moved_to: Paths | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> Corpus:
    """The very corpus that `describe_origin` described, or an error."""
    failures = []
    for read in _ways_to_read(origin, moved_to, encoding, columns):
        try:
            corpus = read().reverse() if origin["reversed"] else read()
        except WordByWordError as error:
            failures.append(error)
            continue
        if corpus.fingerprint() == origin["fingerprint"]:
            return replace(corpus, languages=tuple(origin["languages"]))
        change = "is other data than this run was started on"
        if moved_to is None:
            change = "has changed since this run was trained on it"
        advice = "To score the run on it as it is now, use evaluate --data FILE"
        failures.append(WordByWordError(f"{corpus.name} {change}. {advice}"))
    raise failures[0]


def _ways_to_read(
    origin: Origin, moved_to: Paths | None, encoding: str | None, columns: Columns | None
) -> Iterator[Callable[[], Corpus]]:
    """As it was first read; then afresh, since it may have been saved in another format."""
    place = moved_to or origin["files"] or origin["name"]
    if isinstance(place, str) and place in PAIRS:
        yield PAIRS[place]
        if place == "phrasebook":
            yield lambda: phrasebook(first_edition=True)
        return
    if not (moved_to or origin["files"]):
        raise WordByWordError(f"{origin['name']} came from no file: name one with --data FILE")
    files = as_paths(place)
    for file in files:
        if not (moved_to or file.exists()):
            raise WordByWordError(
                f"this run's corpus is no longer at {file}. Name its new place, once: "
                "wordbyword train --out RUN --resume --data FILE"
            )
    first_encoding = encoding or origin["encoding"]
    if origin.get("rules") == 1 and not columns:
        yield lambda: version_1.read_pairs(files, first_encoding)
    yield lambda: read_pairs(files, None, first_encoding, columns or origin["columns"] or None)
    yield lambda: read_pairs(files, None, encoding, columns)
