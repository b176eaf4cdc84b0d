"""English-Chinese pairs by Tatoeba's contributors, in one pinned release."""

import hashlib

from wordbyword.corpora.corpus import Corpus, Pair
from wordbyword.corpora.download import CorpusUnavailable, cache_folder, download

URL = (
    "https://raw.githubusercontent.com/ekinakyurek/lexical/"
    "3956fa2a2dd976d99a94e8ad9ed8d3a6f65a5c78/TRANSLATE/cmn.txt"
)
SHA256 = "6d9734ce952db2b694ac8a6abae52b445f8dbc6a599959b0971a2bc74eec1918"


def tatoeba() -> Corpus:
    path = cache_folder() / "cmn.txt"
    if not path.exists():
        download(URL, path, SHA256)
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256:  # it may be someone's file: leave it be
        raise CorpusUnavailable(
            f"{path} is damaged or is another release. Move it away to fetch {URL} afresh, "
            "or give its path as your own corpus"
        )
    rows = (row.decode().split("\t") for row in content.splitlines())
    pairs = [Pair(row[0], row[1], line) for line, row in enumerate(rows, 1)]
    return Corpus("tatoeba", pairs, ("en", "zh"))
