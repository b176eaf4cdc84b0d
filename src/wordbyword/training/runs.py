"""A run on disk: run.json and the safetensors files that it names. See docs/run-format.md.

Tensor files are named by their hash and written first. Replacing run.json, which is atomic,
is the moment at which a save takes effect.
"""

import hashlib
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from wordbyword.errors import WordByWordError

FORMAT, VERSION = "wordbyword-run", 1
Tensors = dict[str, dict[str, Tensor]]  # for each file, its tensors by name
_OUR_FILE = re.compile(
    r"(weights|checkpoint|seen)-[0-9a-f]{16}\.safetensors|\.wordbyword-partial-\d+"
)


def holds_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def claim_folder(folder: Path, overwrite: bool) -> None:
    """Make sure that a run can be saved here, and that nothing would be lost by it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir()}
        with tempfile.TemporaryFile(dir=folder):
            pass
    except OSError as error:
        raise WordByWordError(f"cannot save a run in {folder}: {error.strerror}") from error
    ours = set(filter(_OUR_FILE.fullmatch, names))
    if ours and "run.json" in names:
        if not overwrite:
            raise WordByWordError(
                f"{folder} already holds a run. Choose another folder, continue it with "
                "--resume, or replace it with --overwrite (in Python: resume(), overwrite=True)"
            )
    elif names - ours:
        raise WordByWordError(f"{folder} holds files that are not a run: choose a new folder")


def write_run(folder: Path, record: dict[str, Any], tensors: Tensors) -> None:
    files = {}
    try:
        for kind, named in tensors.items():
            content = safetensors.torch.save(
                {k: t.cpu().contiguous().clone() for k, t in named.items()}
            )
            files[kind] = _sha256(content)
            _write_whole(folder / _file_name(kind, files[kind]), content)
        record = {"format": FORMAT, "version": VERSION, **record, "files": files}
        text = json.dumps(record | {"checksum": _checksum(record)}, ensure_ascii=False, indent=1)
        _write_whole(folder / "run.json", text.encode(errors="backslashreplace"))
    except OSError as error:
        raise WordByWordError(
            f"cannot save the run in {folder}: {error.strerror}. Any earlier save is intact"
        ) from error
    current = {_file_name(*file) for file in files.items()}
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name) and path.name not in current:
            path.unlink()


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    if not holds_run(folder):
        raise WordByWordError(f"{folder} is not a run: it has no run.json")
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise WordByWordError(f"{path} is damaged or cut short: {error}") from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise WordByWordError(f"{path} was not written by wordbyword")
    if record.get("version") != VERSION:
        raise WordByWordError(
            f"{folder} has format version {record.get('version')}, and this release reads "
            f"version {VERSION}: upgrade to a newer wordbyword"
        )
    if record.pop("checksum", None) != _checksum(record):
        raise WordByWordError(f"{path} has been edited or damaged: its checksum does not match")
    return record


def read_tensors(folder: Path, record: dict[str, Any], kind: str) -> dict[str, Tensor]:
    path = folder / _file_name(kind, record["files"][kind])
    content = path.read_bytes() if path.is_file() else b""
    if _sha256(content) != record["files"][kind]:
        raise WordByWordError(f"{path} is missing, cut short or edited: copy the whole run again")
    return safetensors.torch.load(content)


def _write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f".wordbyword-partial-{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _file_name(kind: str, sha256: str) -> str:
    return f"{kind}-{sha256[:16]}.safetensors"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum(record: dict[str, Any]) -> str:
    return _sha256(json.dumps(record, sort_keys=True).encode())
