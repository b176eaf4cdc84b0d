"""The language that the course speaks, and the gettext catalogues that it is taken from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

from babel.messages.pofile import read_po

from wordbyword.settings import unknown

LOCALES = Path(str(files("wordbyword.data"))) / "locales"  # holds LANGUAGE/NAME.po
PLACEHOLDER = re.compile(r"\{(?:[^{}]|\{[^{}]*\})+\}")
_current, _glossed = "en", True


class Catalogue:
    """One file's translations. A passage that it lacks, or holds as fuzzy, stays in English."""

    def __init__(self, path: Path) -> None:
        self._known: dict[tuple[str, str], str] = {}
        if path.exists():
            with path.open("rb") as file:
                found = (m for m in read_po(file) if m.id and m.string and not m.fuzzy)
                self._known = {(str(m.id), m.context or ""): str(m.string) for m in found}

    def __call__(self, text: str, context: str) -> str:
        return self._known.get((text, context), text)

    def of_result(self, text: str) -> str:
        """Translate what a string came to when it ran: an f-string's braces are filled by now."""
        if (text, "string") in self._known:
            return self._known[text, "string"]
        for pattern, names, translation in self._templates:
            if found := pattern.fullmatch(text):
                filled = dict(zip(names, map(self.of_result, found.groups())))
                return PLACEHOLDER.sub(lambda name: filled.get(name[0], name[0]), translation)  # noqa: B023
        return text

    @cached_property
    def _templates(self) -> list[tuple[re.Pattern[str], list[str], str]]:
        """Those with most words of their own come first."""
        found = []
        for (text, context), translation in self._known.items():
            if context == "string" and text != translation and PLACEHOLDER.search(text):
                pattern = "(.*?)".join(map(re.escape, PLACEHOLDER.split(text)))
                found.append((re.compile(pattern, re.S), PLACEHOLDER.findall(text), translation))
        return sorted(found, key=lambda one: -len(one[0].pattern.replace("(.*?)", "")))


def editions() -> list[str]:
    return ["en", *sorted(path.name for path in LOCALES.iterdir() if path.is_dir())]


@cache
def catalogue(language: str, name: str) -> Catalogue:
    """For a lesson by its file's name, or for the package's own messages by "package"."""
    if language not in editions():
        raise unknown("edition", language, editions())
    return Catalogue(LOCALES / language / f"{name}.po")


def use_edition(language: str, glosses: bool | None = None) -> None:
    global _current, _glossed
    catalogue(language, "package")
    _current, _glossed = language, glossed_in(language) if glosses is None else glosses


@contextmanager
def in_edition(language: str) -> Iterator[None]:
    before = _current, _glossed
    use_edition(language)
    try:
        yield
    finally:
        use_edition(*before)


def glossed_in(language: str | None = None) -> bool:
    """Is Chinese shown with pinyin and English: by default in that edition, or else right now?"""
    return not language.startswith("zh") if language else _glossed


def say(text: str, language: str | None = None) -> str:
    """One of the package's messages in that language, by default the current edition's."""
    return catalogue(language or _current, "package").of_result(text)
