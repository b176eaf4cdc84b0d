"""A lesson as one HTML file of slides. This chooses what is shown, and deck/ lays it out."""

import ast
import base64
import html
import mimetypes
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import unquote

from nbformat import NotebookNode

from wordbyword.authoring.cells import (
    CHECK,
    DEFINITION,
    edition_of,
    relinked,
    statements,
    tags,
    title,
)
from wordbyword.authoring.pairs import withhold
from wordbyword.errors import WordByWordError
from wordbyword.teaching.display import PRIVATE

try:
    import pygments
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    _MATHJAX = files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
except ImportError as error:
    raise WordByWordError('slides need an extra: in the clone, pip install ".[teach]"') from error

_UNSHOWN = {"settings", "exercise-checks", DEFINITION, PRIVATE}
# Statements that only fetch or display: an audience wants what they show, and not them.
_PLUMBING = re.compile(
    r"(import|from) |.* = yours\(|(table|show_source|explore|snapshot|hint|solution)\("
    r"|(plots|diagrams|plt|axes)\.|axes = |lesson\.(conclude|show_translations)\("
)


def slides(lesson: NotebookNode, origin: Path) -> str:
    parts = [part for cell in withhold(lesson).cells for part in _shown(cell, origin.parent)]
    page, style, script = (
        (files(__package__) / "deck" / f"deck.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    return Template(page).substitute(
        language=edition_of(lesson),
        title=html.escape(title(lesson) or origin.stem),
        style=style + HtmlFormatter().get_style_defs("pre"),
        parts="\n".join(parts),
        mathjax=_MATHJAX.read_text(encoding="utf-8"),
        script=script,
    )


def _shown(cell: NotebookNode, folder: Path) -> Iterator[str]:
    kind = cell.metadata.get("slideshow", {}).get("slide_type")
    if kind in ("skip", "notes") or _UNSHOWN & set(tags(cell)):
        return
    if kind in ("slide", "subslide"):
        yield "<hr>"
    if cell.cell_type == "markdown":
        yield _markdown(cell.source, folder, cell.get("attachments", {}))
    elif cell.cell_type == "code" and not re.search(
        r"(?m)^from wordbyword\.teaching ", cell.source
    ):
        code = _worth_showing(cell.source)
        drawn = any("image/png" in output.get("data", {}) for output in cell.outputs)
        if len(code.splitlines()) > 3 * drawn:  # a few lines before a figure only prepare it
            yield _code(code)
        if "exercise" not in tags(cell):
            yield from filter(None, (_output(output, folder) for output in cell.outputs))


def _worth_showing(source: str) -> str:
    if (found := statements(source := CHECK.sub("", source))) is None:
        return source
    kept = [s for s in found if not _is_plumbing(s)]
    inner = (s for outer in kept if isinstance(outer, ast.If) for s in outer.body)
    dropped = filter(_is_plumbing, [*found, *inner])
    gone = {n for s in dropped for n in range(s.lineno, (s.end_lineno or s.lineno) + 1)}
    lines = [line for n, line in enumerate(source.split("\n"), 1) if n not in gone]
    code = re.sub(r"\byours\((\w+)\)", r"\1", "\n".join(lines))
    return re.sub(r"\n{3,}", "\n\n", code).strip() if kept else ""


def _is_plumbing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return all(map(_is_plumbing, statement.body + statement.orelse))
    return bool(_PLUMBING.match(ast.unparse(statement)))


def _output(output: NotebookNode, folder: Path) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    for kind in ("image/png", "image/jpeg", "image/svg+xml"):
        if kind in data:
            content = data[kind].encode() if "svg" in kind else base64.b64decode(data[kind])
            alt = html.escape(output.metadata.get(kind, {}).get("alt", ""))
            return f'<img class="figure" src="{_inline(kind, content)}" alt="{alt}">'
    plain = data.get("text/plain", "").rstrip()
    if output.get("metadata", {}).get("whose_code") or output.get("name") == "stderr":
        return ""
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], folder, {})
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    return _rows(html.escape(plain), "output") if plain else ""


def _markdown(text: str, folder: Path, attachments: dict[str, Any]) -> str:
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, double_inline=True)

    def fence(_: Any, tokens: Any, at: int, *__: Any) -> str:
        return _code(tokens[at].content)

    def image(_: Any, tokens: Any, at: int, *__: Any) -> str:
        address, alt = tokens[at].attrs["src"], html.escape(tokens[at].content)
        name = unquote(address).removeprefix("attachment:")
        if name in attachments:
            kind, content = next(iter(attachments[name].items()))
            address = _inline(kind, base64.b64decode(content))
        elif not re.match(r"\w+:", address):
            address = _inline(mimetypes.guess_type(name)[0], (folder / name).read_bytes())
        return f'<img src="{html.escape(address)}" alt="{alt}">'

    parser.add_render_rule("fence", fence)
    parser.add_render_rule("image", image)
    return str(parser.render(relinked(text, lambda _: None)))


def _code(code: str) -> str:
    return _rows(pygments.highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)), "code")


def _rows(lines: str, kind: str) -> str:
    """Each line is an element, so that a long passage can be cut between two of them."""
    rows = "".join(f"<div>{line or ' '}</div>" for line in lines.rstrip("\n").split("\n"))
    return f'<pre class="{kind}">{rows}</pre>'


def _inline(kind: str | None, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
