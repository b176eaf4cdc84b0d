"""From a path to its content: unpacked, decoded, and with its format named."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import chardet

from wordbyword.corpora.limits import LIMITS, check_limit
from wordbyword.errors import WordByWordError

TEXT, JSON, TMX, XLSX = "text", "JSON", "TMX", "an Excel workbook"
# Formats that we do not read, and that their first bytes do not give away.
_BY_SUFFIX = {
    ".xls": "an old Excel workbook (xls)", ".doc": "a Word document", ".docx": "a Word document",
    ".ods": "an OpenDocument spreadsheet", ".numbers": "a Numbers spreadsheet", ".rtf": "RTF",
    ".srt": "SubRip subtitles", ".vtt": "WebVTT subtitles", ".ass": "ASS subtitles",
    ".po": "a gettext catalogue", ".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".sql": "SQL",
    ".pkl": "a pickle", ".pickle": "a pickle", ".apkg": "an Anki package", ".ipynb": "a notebook",
}  # fmt: skip
_MARKED_UP = {".json": JSON, ".jsonl": JSON, ".tmx": TMX, ".xml": "XML", ".html": "HTML"}
# A sentence may begin with a bracket or a tag, so these ask for more than that.
_BY_BEGINNING = {
    TMX: r"(?s)(<[?!].*)?<tmx[\s>]",
    "HTML": r"(?i)<!doctype html|<html[\s>]",
    "XML": r"<[?!]|<\w+( [^<>\t]*)?>\s*\n\s*<|<(seg|doc|\w+set) \w+=",
    JSON: r"(\[\s*)?\{\s*[\"']|\[\s*\[\s*\"|\[\s*\"[^\n\t]*\"\s*,\s",
    "RTF": r"\{\\rtf",
}


class Content(NamedTuple):
    format: str
    data: bytes  # of a workbook; otherwise empty
    text: str  # with "\n" between its lines
    encoding: str
    size: int  # in bytes, unpacked


def read_content(path: Path, encoding: str | None = None) -> Content:
    """What a file holds, or an error that names its format if we do not read that."""
    suffix, data = unpack(path)
    if suffix in _BY_SUFFIX:
        raise unreadable(path.name, _BY_SUFFIX[suffix])
    found = chardet.detect(data, max_bytes=len(data), compat_names=False)
    mime = str(found["mime_type"])
    if suffix == ".xlsx" or mime.endswith("spreadsheetml.sheet"):
        return Content(XLSX, data, "", "utf-8", len(data))
    if not found["encoding"] and not mime.endswith("octet-stream"):
        raise unreadable(path.name, f"of the format {mime}")
    if not (encoding := encoding or found["encoding"]):
        raise WordByWordError(
            f"{path.name} does not look like text. Save it as CSV or tab-separated text, "
            "or name its encoding with --encoding"
        )
    text = _with_line_feeds(decode(data, encoding, path.name))
    beginning = text[:2000].lstrip()
    kind = next((k for k, pattern in _BY_BEGINNING.items() if re.match(pattern, beginning)), TEXT)
    if kind == TEXT:
        kind = _MARKED_UP.get(suffix, TEXT)
    if kind not in (TEXT, JSON, TMX):
        raise unreadable(path.name, kind)
    return Content(kind, b"", text, encoding, len(data))


def unpack(path: Path, limit: int | None = None) -> tuple[str, bytes]:
    """A file's suffix and bytes, or those of the file inside it if it is a zip or gzip."""

    def read(file: IO[bytes] | gzip.GzipFile, name: str, size: int = 0) -> bytes:
        check_limit(name, size, "bytes", limit)
        data = file.read((limit or LIMITS["bytes"]) + 1)  # a stream's size is known only once read
        check_limit(name, len(data), "bytes", limit)
        return data

    suffix, unpacked = path.suffix.lower(), f"{path.name}, unpacked,"
    try:
        with path.open("rb") as file:
            data = read(file, path.name, path.stat().st_size)
    except OSError as error:
        raise WordByWordError(f"cannot read {path}: {error.strerror or error}") from error
    if suffix == ".zip":
        with damage_named(path.name, "zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            member = _only_corpus(archive, path.name)
            suffix = PurePosixPath(member.filename.lower()).suffix
            data = read(archive.open(member), unpacked, member.file_size)
    elif suffix == ".gz":
        with damage_named(path.name, "gzip file"), gzip.open(io.BytesIO(data)) as packed:
            suffix, data = Path(path.stem.lower()).suffix, read(packed, unpacked)
    if not data or data.isspace():
        raise WordByWordError(f"{path.name} is empty")
    return suffix, data


def decode(data: bytes, encoding: str, name: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise WordByWordError(f"cannot read {name} as {encoding}: {error}") from error


def unreadable(name: str, kind: str) -> WordByWordError:
    return WordByWordError(
        f"{name} is {kind}, which is not a format that wordbyword reads. Save it as CSV, "
        "tab-separated text, xlsx, JSON Lines or TMX"
    )


@contextmanager
def damage_named(name: str, kind: str) -> Iterator[None]:
    """Each decompressor has its own exceptions for damaged input, and documents few of them."""
    try:
        yield
    except WordByWordError:
        raise
    except Exception as error:
        cause = str(error) or "it ends too soon"
        raise WordByWordError(
            f"{name} is damaged, or is not a readable {kind} ({cause}). If it was downloaded, "
            "it may be cut short or be a web page with an error: fetch it again in a browser"
        ) from error


def _with_line_feeds(text: str) -> str:
    """A lone carriage return ends a line only in a file where that is the rule."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").removesuffix("\n")
    if text.count("\r") > text.count("\n"):
        text = text.removesuffix("\r").replace("\n", " ").replace("\r", "\n")
    return text


def _only_corpus(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    def ending_in(*suffixes: str) -> list[zipfile.ZipInfo]:
        return [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(suffixes)
            and not re.match(r"(?i)[_.]|readme|licen[cs]e", PurePosixPath(member.filename).name)
        ]

    members = ending_in(".txt", ".tsv", ".csv") or ending_in(".json", ".jsonl", ".tmx", ".xlsx")
    if len(members) != 1:
        raise WordByWordError(
            f"{name} holds {len(members)} files that could be pairs, where one is expected: "
            "unpack it and name the file"
        )
    return members[0]
