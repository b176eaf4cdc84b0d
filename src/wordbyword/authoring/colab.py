"""Notebooks that Google Colab opens from the course's address on GitHub."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from wordbyword.authoring.cells import edition_of, relinked
from wordbyword.authoring.pairs import withhold
from wordbyword.errors import WordByWordError
from wordbyword.teaching.edition import say

# Colab may have loaded its own, older chardet before this cell replaces it.
_SET_UP = """\
# {advice}
%pip install --quiet "wordbyword[pretrained] @ {archive}"
import sys

for name in [name for name in sys.modules if name.startswith("chardet")]:
    del sys.modules[name]"""
_GITHUB = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?(?:/tree/([\w./-]+?))?/?"
)


class Address(NamedTuple):
    repository: str  # OWNER/NAME
    branch: str

    def in_colab(self, file: str) -> str:
        place = f"{self.repository}/blob/{self.branch}/{quote(file, safe='/#')}"
        return f"https://colab.research.google.com/github/{place}"


def course_address(folder: Path) -> Address:
    """From WORDBYWORD_ADDRESS, or else the origin of the clone that `folder` is in."""
    address = os.environ.get("WORDBYWORD_ADDRESS") or _git(folder, "remote", "get-url", "origin")
    if not (found := _GITHUB.fullmatch(address)):  # it may hold a password, so it is not quoted
        raise WordByWordError(
            "Colab opens notebooks from GitHub, and this course has no address there. Set "
            "WORDBYWORD_ADDRESS to https://github.com/OWNER/NAME"
        )
    return Address(found[1], found[2] or _git(folder, "branch", "--show-current") or "main")


def for_colab(lesson: NotebookNode, origin: Path, target: Path) -> NotebookNode:
    """The lesson with a set-up cell. Its links lead to the files that lie beside `target`."""
    address = course_address(origin.parent)
    top = Path(_git(origin.parent, "rev-parse", "--show-toplevel") or origin.resolve().parents[1])
    if not (folder := target.resolve().parent).is_relative_to(top):
        raise WordByWordError(f"Colab reads these from the repository, so export them inside {top}")

    def address_of(link: str) -> str | None:
        file = (folder / link).relative_to(top).as_posix()
        return address.in_colab(file) if re.fullmatch(r"[^/]*\.ipynb(#.*)?", link) else None

    for cell in withhold(lesson).cells:
        if cell.cell_type == "markdown":
            cell.source = relinked(cell.source, address_of)
    archive = f"https://github.com/{address.repository}/archive/{address.branch}.zip"
    first = next((i for i, c in enumerate(lesson.cells) if c.cell_type == "code"), 0)
    advice = say(
        "Run this first: it installs the course. To keep your work, use "
        "File > Save a copy in Drive.",
        edition_of(lesson),
    )
    lesson.cells.insert(first, new_code_cell(_SET_UP.format(archive=archive, advice=advice)))
    lesson.metadata.pop("wordbyword", None)
    lesson.metadata.pop("jupytext", None)
    return lesson


def _git(folder: Path, *words: str) -> str:
    try:
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True, encoding="utf-8")
    except OSError:  # there is no git
        return ""
    return done.stdout.strip()
