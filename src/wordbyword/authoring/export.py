"""A lesson in the forms that instructors hand out: an nbgrader assignment, or slides."""

import ast
import re
import textwrap
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from wordbyword.authoring.pairs import KERNEL, execute, read, withhold
from wordbyword.errors import WordByWordError
from wordbyword.teaching.checking import answer_key, find
from wordbyword.teaching.display import PRIVATE
from wordbyword.teaching.solutions import worked_solution

_DEFINITION = "exercise-definition"
_ASK = """
from IPython.display import JSON
from wordbyword.teaching.checking import EXERCISES, answer_key
JSON({n: answer_key(n) for n, e in EXERCISES.items() if e.solution.__module__ == "__main__"})
"""
_TEST = """\
### BEGIN HIDDEN TESTS
from wordbyword.teaching.checking import check_by_key
_key = {key!r}
_verdict = check_by_key({name}, _key)
assert _verdict, _verdict
### END HIDDEN TESTS"""


def export(form: str, notebook: Path, out: Path) -> None:
    if out.exists():
        raise WordByWordError(f"{out} exists already: choose another name, or delete it first")
    lesson = read(notebook)
    text = slides(lesson) if form == "slides" else nbformat.writes(assignment(lesson, notebook))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8")


def assignment(lesson: NotebookNode, path: Path = Path("lesson.ipynb")) -> NotebookNode:
    """nbgrader's source notebook: each exercise is an answer cell, then a test worth one mark.

    Feedback shows students the hidden tests, so those hold results and no solution.
    """
    cells, definitions, keys = [], "", _own_keys(lesson, path)
    for cell in lesson.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            unanswered = re.sub(r"(?s)\s*<details>.*?</details>", "", cell.source)
            cells.append(nbformat.v4.new_markdown_cell(unanswered))
        elif _DEFINITION in tags:
            definitions += cell.source + "\n"
        elif "exercise" in tags:
            cells += _graded(cell.source, definitions, keys)
        else:
            cells.append(nbformat.v4.new_code_cell(cell.source))
    result: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    return result


def _own_keys(lesson: NotebookNode, path: Path) -> dict[str, str]:
    """Run the lesson as far as its last "exercise-definition", and ask for each one's results."""
    tagged = [i for i, c in enumerate(lesson.cells) if _DEFINITION in c.metadata.get("tags", [])]
    if not tagged:
        return {}
    sources = [c.source for c in lesson.cells[: tagged[-1] + 1] if c.cell_type == "code"]
    copy = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [*sources, _ASK])))
    execute(copy, path)
    return dict(copy.cells[-1].outputs[-1].data["application/json"])


def _graded(source: str, definitions: str, keys: dict[str, str]) -> list[NotebookNode]:
    called = re.search(r'(?m)^check\("?(\w+)"?\)', source)
    if called is None:
        raise WordByWordError(f"an exercise cell must end with check(NAME): {source[:60]!r}")
    name = called[1]
    if name in keys:  # students get no check for this one: it would need the solution
        source, solution = source[: called.start()].rstrip(), definitions
    else:
        solution = worked_solution(find(name))
    source = _with_solution(source, solution, name)
    test = _TEST.format(name=name, key=keys.get(name) or answer_key(name))
    common = {"schema_version": 3, "task": False}
    answer = common | {"grade_id": name, "solution": True, "grade": False, "locked": False}
    marked = common | {"grade_id": f"{name}_test", "solution": False, "grade": True, "locked": True}
    return [
        nbformat.v4.new_code_cell(source, metadata={"nbgrader": answer}),
        nbformat.v4.new_code_cell(
            f"# One mark for {name}.\n{test}", metadata={"nbgrader": marked | {"points": 1}}
        ),
    ]


def _with_solution(stub: str, solution: str, name: str) -> str:
    """nbgrader swaps each marked region for `raise NotImplementedError()` in the students' copy."""
    wanted, bodies, lines = _functions(stub, name), _functions(solution, name), stub.split("\n")
    if not wanted:  # there is no stub, and the whole answer is to be written
        return f"{_region(solution.rstrip(), '')}\n{stub}"
    for key, function in reversed(wanted.items()):
        body = _body(bodies[key], solution) if key in bodies else "..."
        last = function.body[-1]
        region = _region(body, " " * last.col_offset)
        if ast.unparse(last).startswith("raise NotImplementedError"):
            lines[last.lineno - 1] = region
        elif key == name:  # a bug hunt
            first = function.body[ast.get_docstring(function) is not None]
            advice = "    # Delete the line above, and mend the code below."
            lines.insert(first.lineno - 1, f"{region}\n{advice}")
    return "\n".join(lines)


def _functions(source: str, name: str) -> dict[str, ast.FunctionDef]:
    """The function of this name, or the methods of the class."""
    nodes = [n for n in ast.parse(source).body if getattr(n, "name", None) == name][-1:]
    nodes = nodes[0].body if nodes and isinstance(nodes[0], ast.ClassDef) else nodes
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}


def _body(function: ast.FunctionDef, source: str) -> str:
    first = function.body[ast.get_docstring(function) is not None]
    return textwrap.dedent("\n".join(source.split("\n")[first.lineno - 1 : function.end_lineno]))


def _region(code: str, indent: str) -> str:
    return textwrap.indent(f"### BEGIN SOLUTION\n{code}\n### END SOLUTION", indent)


def slides(lesson: NotebookNode) -> str:
    """A reveal.js deck: a slide for each heading, and one below it for each further passage."""
    try:
        from nbconvert import SlidesExporter
    except ImportError as error:
        raise WordByWordError("slides need an extra: pip install '.[teach]'") from error
    withheld = {PRIVATE, _DEFINITION}
    lesson.cells = [
        c for c in withhold(lesson).cells if withheld.isdisjoint(c.metadata.get("tags", []))
    ]
    for cell in lesson.cells:
        heading = cell.cell_type == "markdown" and cell.source.startswith("#")
        cell.metadata.setdefault("slideshow", {"slide_type": "slide" if heading else "subslide"})
    exporter = SlidesExporter(
        reveal_scroll=True, exclude_input_prompt=True, exclude_output_prompt=True
    )
    return str(exporter.from_notebook_node(lesson)[0])
