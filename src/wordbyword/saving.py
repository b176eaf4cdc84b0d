"""Write a user's results, and lose nothing that is there already."""

from collections.abc import Iterable
from pathlib import Path

from wordbyword.errors import WordByWordError


def require_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise WordByWordError(
            f"{path} exists. Choose another name, or add --overwrite (in Python, overwrite=True)"
        )


def save_text(path: str | Path, text: str, overwrite: bool, encoding: str = "utf-8") -> None:
    require_free(path := Path(path).expanduser(), overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding, "replace"))
    except OSError as error:
        raise WordByWordError(f"cannot write {path}: {error.strerror}") from error


def save_lines(path: str | Path, lines: Iterable[str], overwrite: bool) -> None:
    """A line break inside a sentence becomes a space, so that line n stays sentence n."""
    save_text(path, "".join(" ".join(line.split()) + "\n" for line in lines), overwrite)
