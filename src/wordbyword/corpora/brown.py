"""The Brown corpus of American English: NLTK's package, read by NLTK."""

import re
import zipfile
import zlib
from pathlib import Path

from wordbyword.corpora.corpus import Sentences
from wordbyword.corpora.download import CorpusUnavailable, cache_folder, download

URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/brown.zip"
# Copies are zipped in different ways, so it is the sentences and tokens that are checked.
COUNTS = (57_340, 1_161_192)


def brown() -> Sentences:
    path = cache_folder() / "corpora" / "brown.zip"  # where nltk.download would put it
    fetched = not path.exists()
    if fetched:
        download(URL, path, None)
    sentences = _read(path)
    if (len(sentences), sum(map(len, sentences))) != COUNTS:
        if fetched:
            path.unlink()
        raise CorpusUnavailable(f"{path} is not the whole Brown corpus. Save {URL} in its place")
    return Sentences("brown", sentences)


def _read(path: Path) -> list[list[str]]:
    from nltk.tag import str2tuple  # slow to import, and needed nowhere else

    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(n for n in archive.namelist() if re.fullmatch(r"brown/c[a-z]\d\d", n))
            text = "\n".join(archive.read(name).decode("latin-1") for name in names)
    except (zipfile.BadZipFile, zlib.error):
        return []
    lines = map(str.split, text.lower().splitlines())
    return [[str2tuple(tagged)[0] for tagged in line] for line in lines if line]
