"""Lay a language's catalogue over an English lesson. What it lacks stays in English."""

import ast
import html
import re

import matplotlib.pyplot as plt
from IPython.core.pylabtools import print_figure
from nbformat import NotebookNode

from wordbyword.authoring.cells import edition_of, title
from wordbyword.authoring.passages import in_markdown, in_python
from wordbyword.errors import WordByWordError
from wordbyword.teaching import diagrams
from wordbyword.teaching.display import escape
from wordbyword.teaching.edition import Catalogue, catalogue, glossed_in, in_edition, say
from wordbyword.teaching.style import alt_text

_GLOSSES = re.compile(r"(?<=>)([^<>\n]*[\u4e00-\u9fff][^<>\n]*)\n[^<>\n]*\n[^<>\n]*(?=</td>)")
_DIAGRAM = re.compile(r"diagrams\.(\w+)\((?:(\w+)=(True|False))?\)")  # one that needs no results


def translated(lesson: NotebookNode, name: str, language: str) -> NotebookNode:
    """Changes the lesson itself. `name` is its file's, which is its catalogue's too."""
    own, written_in = catalogue(language, name), edition_of(lesson)
    if language == written_in:
        return lesson
    if written_in != "en":
        raise WordByWordError(f"{name} is in {written_in}, and only English lessons are translated")
    for cell in lesson.cells:
        if cell.cell_type == "markdown":
            cell.source = in_markdown(cell.source, own)
        elif cell.cell_type == "code":
            cell.source = re.sub(
                r"(?m)^(lesson = Lesson\()(\n +)?",
                lambda call: f'{call[0]}edition="{language}",{call[2] or " "}',
                in_python(cell.source, own),
            )
            for output in cell.outputs:
                _translate_output(output, own, language)
            _redraw_diagram(cell, language)
    notice = say(
        "This edition is model-translated from English. Until you run it, its plots are those "
        "of the English edition.",
        language,
    )
    for cell in lesson.cells[:1] if title(lesson) else ():
        cell.source += f"\n\n> {notice}"
    return lesson


def _redraw_diagram(cell: NotebookNode, language: str) -> None:
    call = _DIAGRAM.fullmatch(cell.source.strip())
    if not (call and call[1] in diagrams.__all__):
        return
    for output in (one for one in cell.outputs if "image/png" in one.get("data", {})):
        with in_edition(language):
            getattr(diagrams, call[1])(**{call[2]: ast.literal_eval(call[3])} if call[2] else {})
            figure = plt.gcf()
            output.data["image/png"] = print_figure(figure, base64=True)
            output.metadata["image/png"] = {"alt": alt_text(figure)}
        plt.close(figure)


def _translate_output(output: NotebookNode, own: Catalogue, language: str) -> None:
    """The words of a stored output, a line or a table's cell at a time."""

    def said(text: str) -> str:
        return text.replace(bare := text.strip(), say(own.of_result(bare), language))

    def between_tags(found: re.Match[str]) -> str:
        new = said(old := html.unescape(found[0]))
        return found[0] if new == old else escape(new)

    if output.output_type == "stream":
        output.text = "\n".join(map(said, output.text.split("\n")))
    elif page := output.get("data", {}).get("text/html"):
        page = page if glossed_in(language) else _GLOSSES.sub(r"\1", page)
        output.data["text/html"] = re.sub(r'(?<=>)[^<>]+|(?<=label=")[^"]+', between_tags, page)
