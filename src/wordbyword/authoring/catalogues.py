"""Keep a language's catalogues level with the English, and say what is left to translate."""

import ast
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from wordbyword.authoring.pairs import lessons_in, read
from wordbyword.authoring.passages import PROSE, STRING, in_markdown, in_python
from wordbyword.errors import WordByWordError
from wordbyword.teaching.edition import PLACEHOLDER

# Where the package's messages are. Anywhere else, only a string that is handed to `say` is one.
_SPEAKING = re.compile(
    r"teaching/(diagrams/(?!canvas|_)\w+|exercises/(?!inputs|_)\w+|attempt|behaviours|checking"
    r"|comparing|explorer|grading|lesson|marking|plots|probing|stops)\.py"
    r"|(corpora/(copying|scripts)|training/dry_run|translation/(lines|translator|comparison))\.py"
)
_KEPT = {
    "code or mathematics": re.compile(r"(?s)```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$"),
    "links": re.compile(r"(?<=\]\()[^)\s]*"),
    "mark-up": re.compile(r"(?m)^#+ |^- |^\d+\. |^\||</?(?:details|summary)>"),
}


def update(clone: Path, language: str, write: bool = True) -> Iterator[str]:
    """Yields a line for each passage that is new, has changed, or is translated unfaithfully."""
    if not (clone / "data/locales").is_dir():
        raise WordByWordError(
            "run this in a clone of the course: the catalogues are in data/locales"
        )
    for name, english in templates(clone).items():
        path = clone / "data/locales" / language / f"{name}.po"
        known = read_po(io.BytesIO(path.read_bytes())) if path.exists() else _empty(language)
        known.update(english, update_creation_date=False)
        for message in filter(lambda message: message.id, known):
            text = str(message.id)
            fault = unfaithful(text, str(message.string), message.context or PROSE)
            if why := "changed" if message.fuzzy else fault if message.string else "new":
                yield f"{path.name}: {why}: {' '.join(text.split())[:100]}"
        if write:
            written = io.BytesIO()
            write_po(written, known, width=100, ignore_obsolete=True, include_previous=True)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(written.getvalue())


def unfaithful(text: str, translation: str, context: str) -> str:
    kept = _KEPT if context == PROSE else {"placeholders": PLACEHOLDER}
    for what, pattern in kept.items():
        if Counter(pattern.findall(text)) != Counter(pattern.findall(translation)):
            return f"its {what} must be as in the English"
    return ""


def templates(clone: Path) -> dict[str, Catalog]:
    """The English passages of each lesson, and those of the package."""
    found: dict[str, Catalog] = {}

    def note(text: str, context: str) -> str:
        found[name].add(text, context=context or None)
        return text

    for name in lessons_in(clone):
        if (path := clone / f"lessons/{name}.py").exists():
            found[name] = Catalog()
            for cell in read(path).cells:
                (in_python if cell.cell_type == "code" else in_markdown)(cell.source, note)
    found[name := "package"] = Catalog()
    for path in [*sorted(clone.glob("src/**/*.py")), *clone.glob("docs/gather.py")]:
        in_python(_messages(path), lambda text, kind: note(text, kind) if kind == STRING else text)
    return found


def _messages(path: Path) -> str:
    """A module without its docstrings, but for a behaviour's, which is a phrase with no stop."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    if not _SPEAKING.search(path.as_posix()):
        calls = (n for n in ast.walk(tree) if isinstance(n, ast.Call))
        return "\n".join(ast.unparse(n) for n in calls if getattr(n.func, "id", "") == "say")
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and re.search(r"[.?]$|\n", ast.get_docstring(node) or ""):  # type: ignore[arg-type]
            node.body[0] = ast.Pass()  # type: ignore[attr-defined]
    return ast.unparse(tree)


def _empty(language: str) -> Catalog:
    try:
        empty = Catalog(language, header_comment="", project="wordbyword", fuzzy=False)
        if empty.locale is None:
            raise UnknownLocaleError(language)
    except (ValueError, UnknownLocaleError) as error:
        raise WordByWordError(
            f"{language} is not a language's code, such as sv or pt_BR"
        ) from error
    return empty
