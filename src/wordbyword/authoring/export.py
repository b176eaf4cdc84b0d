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
    own = re.search(rf"(?m)^def {name}\(.*\n(?:(?: .*)?\n)+", definitions)
    if own:  # students get no check for this one: it would need the solution
        source, solution, hidden = source[: called.start()].rstrip(), own[0], definitions
    else:
        solution, hidden = find(name).worked_solution(), ""
    source = _with_solution(source, solution)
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


def _with_solution(stub: str, solution: str) -> str:
    """nbgrader swaps the marked region for `raise NotImplementedError()` in the students' copy."""
    body = solution.partition(":\n")[2].rstrip()
    region = f"    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    placeholder = re.search(r"(?m)^    raise NotImplementedError.*", stub)
    if placeholder:
        return stub.replace(placeholder[0], region, 1)
    advice = "    # Delete the line above, and mend the code below."  # a bug hunt
    heading = r'(?s)def .*?:\n(    """.*?"""\n)?'
    return re.sub(heading, lambda found: f"{found[0]}{region}\n{advice}\n", stub, count=1)


def slides(lesson: NotebookNode) -> str:
    """A reveal.js deck: a slide for each heading, and one below it for each further passage."""
    try:
        from nbconvert import SlidesExporter
    except ImportError as error:
        raise WordByWordError("slides need an extra: pip install '.[teach]'") from error
    withheld = {PRIVATE, "exercise-definition"}
    lesson.cells = [c for c in lesson.cells if withheld.isdisjoint(c.metadata.get("tags", []))]
    for cell in lesson.cells:
        heading = cell.cell_type == "markdown" and cell.source.startswith("#")
        cell.metadata.setdefault("slideshow", {"slide_type": "slide" if heading else "subslide"})
    exporter = SlidesExporter(
        reveal_scroll=True, exclude_input_prompt=True, exclude_output_prompt=True
    )
    return str(exporter.from_notebook_node(lesson)[0])
