"""From a path to text: size limits, zips and encodings."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

import charset_normalizer

from wordbyword.errors import WordByWordError

MAX_BYTES = 500_000_000  # of a file, and of what a zip unpacks to


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, with every line ending in "\\n" alone, and the encoding it was read in."""
    try:
        content = _unzip(path) if path.suffix.lower() in (".zip", ".xlsx", ".ods") else _read(path)
    except OSError as error:
        raise WordByWordError(f"cannot read {path}: {error.strerror or error}") from error
    if not content.strip():
        raise WordByWordError(f"{path.name} is empty")
    if encoding is None:
        match = charset_normalizer.from_bytes(content).best()
        if match is None:
            raise WordByWordError(
                f"{path.name} does not look like text. Save it as CSV or tab-separated text, "
                "or name its encoding with --encoding"
            )
        encoding = match.encoding
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise WordByWordError(f"cannot read {path.name} as {encoding}: {error}") from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding


def _read(path: Path) -> bytes:
    _check_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(path.name, len(content))  # a pipe has no size until it is read
    return content


def _unzip(path: Path) -> bytes:
    if path.suffix.lower() != ".zip":
        raise WordByWordError(f"{path.name} is a spreadsheet: save it as CSV first")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in archive.infolist()
                if PurePosixPath(member.filename.lower()).suffix in (".txt", ".tsv", ".csv")
                and not PurePosixPath(member.filename).name.startswith(("_", "."))
            ]
            if len(members) != 1:
                raise WordByWordError(
                    f"{path.name} holds {len(members)} .txt, .tsv or .csv files, where one is "
                    "expected: unpack it and name the file"
                )
            _check_size(f"{path.name}, unpacked,", members[0].file_size)
            with archive.open(members[0]) as file:
                return file.read(MAX_BYTES)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise WordByWordError(
            f"{path.name} is not a readable zip ({error}). If it was downloaded, it may be "
            "cut short or be a web page with an error: fetch it again in a browser"
        ) from error


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise WordByWordError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB")
