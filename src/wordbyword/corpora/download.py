"""The cache folder, and fetching a file into it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pooch

from wordbyword.errors import WordByWordError

TIMEOUT = 5  # seconds to connect, so that a lesson with no network moves on quickly
SILENCE = 10  # seconds for which a server that has been reached may say nothing
PAUSES = (0.0, 0.5, 2.0)  # before each try


class CorpusUnavailable(WordByWordError):
    """A real corpus is neither in the cache nor to be had."""


def cache_folder() -> Path:
    return Path(os.environ.get("WORDBYWORD_DATA") or pooch.os_cache("wordbyword")).expanduser()


@contextmanager
def shared_if_set(variable: str) -> Iterator[None]:
    """A cache that was given a place of its own may be a class's, so let everyone read it."""
    if not os.environ.get(variable):
        yield
        return
    before = os.umask(0o022)
    os.umask(before & 0o022)
    try:
        yield
    finally:
        os.umask(before)


def download(url: str, path: Path, sha256: str | None) -> None:
    """Fetch a file of the cache whole or not at all. A mirror is a served copy of a full cache."""
    if mirror := os.environ.get("WORDBYWORD_MIRROR"):
        url = f"{mirror.rstrip('/')}/{path.relative_to(cache_folder()).as_posix()}"
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=(TIMEOUT, SILENCE))
    pooch.get_logger().setLevel("WARNING")
    for pause in PAUSES:
        time.sleep(pause)
        try:
            with shared_if_set("WORDBYWORD_DATA"):
                pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
            path.chmod(0o644)
            return
        except (OSError, ValueError) as error:  # pooch reports a wrong hash as a ValueError
            failure = error
            if not _may_pass(error):
                break
    cause = "wrong checksum" if "SHA256" in str(failure) else type(failure).__name__
    raise CorpusUnavailable(
        f"{path.name} is not in the cache and could not be fetched ({cause}). "
        f"Download {url} and save it as {path}"
    ) from failure


def _may_pass(error: Exception) -> bool:
    """The server was reached, and then stalled, broke off, or said that it was busy."""
    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code == 429 or response.status_code >= 500)
    cause = type(next(iter(error.args), None)).__name__  # requests wraps urllib3's errors
    return cause in ("ReadTimeoutError", "ProtocolError")
