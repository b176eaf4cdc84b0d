"""A run's folder: a JSON record, and the safetensors files that it names.

Tensor files are named by their hash and written first. Replacing the record, which is atomic,
is the moment at which a save takes effect.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import safetensors.torch
from torch import Tensor

from wordbyword.errors import WordByWordError

FORMAT, VERSION = "wordbyword-run", 2
RUN, REPLACEMENT = "run.json", "replacement.json"  # the second takes over once it is finished
Record = dict[str, Any]
Tensors = dict[str, dict[str, Tensor]]  # for each file, its tensors by name
_LOCK = ".wordbyword-lock"
_KINDS = "weights", "judges", "checkpoint", "seen"
_OUR_FILE = re.compile(
    rf"({'|'.join(_KINDS)})-[0-9a-f]{{16}}\.safetensors|\.wordbyword-partial-\d+"
)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system lifts the lock if the process is killed."""
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise WordByWordError(
            f"{folder} is locked: another training is writing to it. Wait for that to end, "
            "or choose another folder"
        ) from None
    except OSError as error:
        raise WordByWordError(f"cannot save a run in {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and filelock then deletes it
            (folder / _LOCK).unlink()
        lock.release()


@contextmanager
def claimed(folder: Path, overwrite: bool) -> Iterator[None]:
    """Lock a folder for a new run, if nothing would be lost by it."""
    with locked(folder):
        names = {path.name for path in folder.iterdir()} - {_LOCK}
        ours = set(filter(_OUR_FILE.fullmatch, names))
        if ours and RUN in names:
            if not overwrite:
                raise WordByWordError(
                    f"{folder} already holds a run. Choose another folder, continue it with "
                    "--resume, or replace it with --overwrite (in Python: resume(), overwrite=True)"
                )
        elif names - ours:
            raise WordByWordError(f"{folder} holds files that are not a run: choose a new folder")
        yield


def write_folder(folder: Path, record: Record, tensors: Tensors, name: str = RUN) -> None:
    """Save into a locked folder. Writing the run itself drops any replacement."""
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
        _write_whole(folder / name, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise WordByWordError(
            f"cannot save the run in {folder}: {error.strerror}. Any earlier save is intact"
        ) from error
    if name == RUN:
        (folder / REPLACEMENT).unlink(missing_ok=True)
    current = {_file_name(*file) for file in files.items()}
    if name != RUN:  # the old run keeps its files, even if its record is damaged
        hashes = re.findall(r"[0-9a-f]{64}", (folder / RUN).read_text("utf-8", "replace"))
        current |= {_file_name(k, h) for k in _KINDS for h in hashes}
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name) and path.name not in current:
            with suppress(PermissionError):  # Windows, while someone is reading it
                path.unlink()


def read_folder(folder: Path, name: str = RUN) -> tuple[Record, Tensors]:
    """One whole save, even while another is being made."""
    record = read_record(folder, name)
    while True:
        try:
            return record, {k: _read_tensors(folder, k, h) for k, h in record["files"].items()}
        except WordByWordError:
            if (newer := read_record(folder, name)) == record:
                raise
            record = newer


def read_record(folder: Path, name: str = RUN) -> Record:
    path = folder / name
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise WordByWordError(f"{folder} is not a run: it has no {name}") from None
    except ValueError as error:
        raise WordByWordError(f"{path} is damaged or cut short: {error}") from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise WordByWordError(f"{path} was not written by wordbyword")
    if record.get("version") not in range(1, VERSION + 1):
        raise WordByWordError(
            f"{folder} has format version {record.get('version')}, and this release reads "
            f"up to version {VERSION}: upgrade to a newer wordbyword"
        )
    if record.pop("checksum", None) != _checksum(record):
        raise WordByWordError(f"{path} has been edited or damaged: its checksum does not match")
    return record


def _read_tensors(folder: Path, kind: str, sha256: str) -> dict[str, Tensor]:
    path, content = folder / _file_name(kind, sha256), b""
    with suppress(FileNotFoundError):
        content = path.read_bytes()
    if _sha256(content) != sha256:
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


def _checksum(record: Record) -> str:
    return _sha256(json.dumps(record, sort_keys=True).encode())
