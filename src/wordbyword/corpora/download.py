"""The cache folder, and fetching a file into it."""

import os
from pathlib import Path

import pooch

from wordbyword.errors import WordByWordError

TIMEOUT = 5  # seconds of silence, so that a lesson with no network moves on quickly


class CorpusUnavailable(WordByWordError):
    """A real corpus is neither in the cache nor to be had."""


def cache_folder() -> Path:
    return Path(os.environ.get("WORDBYWORD_DATA") or pooch.os_cache("wordbyword")).expanduser()


def download(url: str, path: Path, sha256: str | None) -> None:
    """Fetch a file whole or not at all, and let every user of the cache read it."""
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:  # pooch reports a wrong hash as a ValueError
        cause = "wrong checksum" if "SHA256" in str(error) else type(error).__name__
        raise CorpusUnavailable(
            f"{path.name} is not in the cache and could not be fetched ({cause}). "
            f"Download {url} and save it as {path}"
        ) from error
    path.chmod(0o644)
