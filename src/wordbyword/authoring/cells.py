"""What a lesson's cells say about themselves: their ids, tags, code, title, edition and links."""

import ast
import re
from collections.abc import Callable

from nbformat import NotebookNode

DEFINITION = "exercise-definition"
CHECK = re.compile(r"""(?m)^check\(["']?(\w+)["']?\).*""")
# Code and mathematics are matched first, so that `layers[0](x)` is not taken for a link.
_LINK = re.compile(r"(?s)(`+).*?\1|\$.*?\$|(?<!!)\[([^][]*)]\((?!\w+:|#)([^)\s]+)\)")


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


def statements(source: str) -> list[ast.stmt] | None:
    """None if a code cell is not plain Python, as when it has IPython's own %time."""
    try:
        return ast.parse(source).body
    except SyntaxError:
        return None


def number_cells(notebook: NotebookNode) -> None:
    """Give them ids that are the same each time that the notebook is written."""
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"


def title(lesson: NotebookNode) -> str:
    texts = (cell.source for cell in lesson.cells if cell.cell_type == "markdown")
    return next((found[1] for text in texts if (found := re.search(r"(?m)^# (.+)", text))), "")


def edition_of(lesson: NotebookNode) -> str:
    """As its settings cell gives it."""
    code = "\n".join(cell.source for cell in lesson.cells if cell.cell_type == "code")
    found = re.search(r"""\bedition=["'](\w+)""", code)
    return found[1] if found else "en"


def relinked(text: str, address_of: Callable[[str], str | None]) -> str:
    """Give each link to a neighbouring file a new address, or with None, leave only its words."""

    def changed(link: re.Match[str]) -> str:
        if not link[3]:
            return link[0]
        address = address_of(link[3])
        return f"[{link[2]}]({address})" if address else link[2]

    return _LINK.sub(changed, text)
