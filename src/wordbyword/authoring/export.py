"""A lesson in the forms that instructors hand out: an nbgrader assignment, or slides."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from wordbyword.authoring.pairs import KERNEL, PRIVATE, read
from wordbyword.errors import WordByWordError
from wordbyword.teaching.checking import find


def export(form: str, notebook: Path, out: Path) -> None:
    if out.exists():
        raise WordByWordError(f"{out} exists already: choose another name, or delete it first")
    lesson = read(notebook)
    text = nbformat.writes(assignment(lesson)) if form == "assignment" else slides(lesson)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8")


def assignment(lesson: NotebookNode) -> NotebookNode:
    """nbgrader's source notebook: each exercise is an answer cell, then a test worth one mark.

    A cell tagged "exercise-definition" holds a solution, so it moves into the hidden tests.
    """
    cells, definitions = [], ""
    for cell in lesson.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            unanswered = re.sub(r"(?s)\s*<details>.*?</details>", "", cell.source)
            cells.append(nbformat.v4.new_markdown_cell(unanswered))
        elif "exercise-definition" in tags:
            definitions += cell.source + "\n"
        elif "exercise" in tags:
            cells += _graded(cell.source, definitions)
        else:
            cells.append(nbformat.v4.new_code_cell(cell.source))
    result: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    return result


def _graded(source: str, definitions: str) -> list[NotebookNode]:
    called = re.search(r"(?m)^check\((\w+)\)", source)
    if called is None:
        raise WordByWordError(f"an exercise cell must end with check(NAME): {source[:60]!r}")
    name = called[1]
    if re.search(rf"\bdef {name}\(", definitions):  # students have no way to check this one
        source, hidden = source[: called.start()].rstrip(), definitions
    else:
        find(name)
        hidden = ""
    # The definition reuses the answer's name for the solution, so the answer is set aside first.
    lines = [f"answer = {name}", "from wordbyword.teaching import check", hidden.rstrip()]
    lines += [f"verdict = check(answer, {name!r})", f"{name} = answer", "assert verdict, verdict"]
    test = "\n".join(["### BEGIN HIDDEN TESTS", *filter(None, lines), "### END HIDDEN TESTS"])
    common = {"schema_version": 3, "task": False}
    answer = common | {"grade_id": name, "solution": True, "grade": False, "locked": False}
    marked = common | {"grade_id": f"{name}_test", "solution": False, "grade": True, "locked": True}
    return [
        nbformat.v4.new_code_cell(source, metadata={"nbgrader": answer}),
        nbformat.v4.new_code_cell(
            f"# One mark for {name}.\n{test}", metadata={"nbgrader": marked | {"points": 1}}
        ),
    ]


def slides(lesson: NotebookNode) -> str:
    """A reveal.js deck: a slide for each heading, and one below it for each further passage."""
    try:
        from nbconvert import SlidesExporter
    except ImportError as error:
        raise WordByWordError("slides need an extra: pip install '.[teach]'") from error
    for cell in lesson.cells:
        tags = cell.metadata.get("tags", [])
        kind = (
            "slide" if cell.cell_type == "markdown" and cell.source.startswith("#") else "subslide"
        )
        skipped = PRIVATE in tags or "exercise-definition" in tags
        cell.metadata["slideshow"] = {"slide_type": "skip" if skipped else kind}
    lesson.cells = [
        cell for cell in lesson.cells if cell.metadata.slideshow["slide_type"] != "skip"
    ]
    exporter = SlidesExporter(
        reveal_scroll=True, exclude_input_prompt=True, exclude_output_prompt=True
    )
    return str(exporter.from_notebook_node(lesson)[0])
