"""A lesson's exercises as an nbgrader source notebook, without the cells that train or explain."""

import copy
import re
from pathlib import Path
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from wordbyword.authoring.answer_cells import definitions_of, imports_in, set_up, with_solution
from wordbyword.authoring.cells import CHECK, DEFINITION, edition_of, relinked, tags, title
from wordbyword.authoring.pairs import KERNEL
from wordbyword.authoring.running import execute
from wordbyword.errors import WordByWordError
from wordbyword.teaching.checking import find
from wordbyword.teaching.edition import say
from wordbyword.teaching.grading import answer_key
from wordbyword.teaching.solutions import worked_solution

_TEST = """\
{checks}# {advice}
from wordbyword.teaching.grading import grade
_key = {shown!r}
### BEGIN HIDDEN TESTS
_key = {hidden!r}
### END HIDDEN TESTS
grade({name!r}, _key, given={given!r}, edition={edition!r})"""
_REMEMBER = "from wordbyword.teaching.checking import EXERCISES as _now; _before = dict(_now)"
_ASK = """
from IPython.display import JSON
from wordbyword.teaching.grading import answer_key
JSON({n: [e.solution.__name__, answer_key(n, every=4), answer_key(n)]
      for n, e in _now.items() if e is not _before.get(n)})
"""
_FOLDED = re.compile(r"(?s)\s*<details>\s*(?:<summary>.*?</summary>)?(.*?)</details>")


class _Answer(NamedTuple):
    solution: str
    shown: str | None  # the key in the students' copy; the package has its own exercises' keys
    hidden: str


def assignment(lesson: NotebookNode, origin: Path) -> NotebookNode:
    """Feedback shows students the hidden tests, so those hold results and no solution."""
    lesson, edition = copy.deepcopy(lesson), edition_of(lesson)
    for number, cell in enumerate(lesson.cells, 1):
        cell.metadata["number"] = number  # for an error to name
    known = _own_exercises(lesson, origin)
    stubs = {_name(cell): cell for cell in lesson.cells if "exercise" in tags(cell)}
    for name in stubs.keys() - known.keys():
        known[name] = _Answer(worked_solution(find(name)), None, answer_key(name))
    solved = {
        name: with_solution(
            CHECK.sub("", cell.source).rstrip(), known[name].solution, name, edition
        )
        for name, cell in stubs.items()
    }
    code = (cell for cell in lesson.cells if cell.cell_type == "code")
    public = (imports_in(c.source) if DEFINITION in tags(c) else c.source for c in code)
    imports, given = set_up(public, solved)

    cells, passage, checks = [], "", ""
    for cell in lesson.cells:
        if "exercise" in tags(cell):
            name, points = _name(cell), _points(cell)
            advice = say(f"Run this cell to check your answer. Points: {points:g}.", edition)
            fields = {"name": name, "advice": advice, "given": given, "edition": edition}
            test = _TEST.format(checks=checks, **fields, **known[name]._asdict())
            cells += [_prose(passage)] * bool(passage)
            cells.append(_cell(cell, solved[name], name, solution=True))
            cells.append(_cell(cell, test, f"{name}_test", grade=True, locked=True, points=points))
            passage = checks = ""
        elif "written" in tags(cell):
            cells += _written(cell, edition)
        elif "exercise-checks" in tags(cell):
            checks += cell.source + "\n\n\n"
        elif "assignment" in tags(cell):
            kept = _cell(cell, cell.source, f"given_{cell.metadata.number}", locked=True)
            cells.append(kept if cell.cell_type == "code" else _prose(cell.source))
            passage = ""
        elif cell.cell_type == "markdown":  # the instructions: from its last heading on
            passage = re.split(r"(?m)^(?=#{2,} )", cell.source)[-1] * bool(cell.metadata.number > 1)
    if not any(cell.metadata.get("nbgrader", {}).get("grade") for cell in cells):
        raise WordByWordError(f"{origin.name} has no cell that is tagged exercise or written")
    first = [
        new_markdown_cell(f"# {title(lesson) or origin.stem}\n\n{_introduction(edition)}"),
        _cell(new_code_cell(), imports, "set_up", locked=True),
    ]
    result: NotebookNode = new_notebook(cells=first + cells, metadata={"kernelspec": KERNEL})
    _prove(result, origin)
    return result


def _introduction(edition: str) -> str:
    return say(
        "These are the lesson's exercises. Keep the lesson itself beside you: it explains the "
        "ideas, and has the figures that the instructions refer to.\n\n"
        "Run the set-up cell first. Write each answer in place of `raise NotImplementedError()`, "
        "and then run the cell below it, which checks it. An answer may use the set-up and your "
        "earlier answers. It earns nothing if it uses anything else from the `wordbyword` package.",
        edition,
    )


def _own_exercises(lesson: NotebookNode, origin: Path) -> dict[str, _Answer]:
    """Run the lesson as far as its last definition, and ask for each new exercise's results."""
    defining = [cell for cell in lesson.cells if DEFINITION in tags(cell)]
    if not defining:
        return {}
    so_far = copy.deepcopy(lesson.cells[: defining[-1].metadata.number])
    run = new_notebook()
    run.cells = [new_code_cell(_REMEMBER), *so_far, new_code_cell(_ASK)]
    run.cells[-1].metadata["number"] = defining[-1].metadata.number
    execute(run, origin.parent, origin)
    source, found = "\n".join(cell.source for cell in defining), {}
    for name, (own_name, *keys) in run.cells[-1].outputs[-1].data["application/json"].items():
        if not (solution := definitions_of([own_name], source)):
            raise WordByWordError(f"define {own_name} in the cell that is tagged {DEFINITION}")
        found[name] = _Answer(re.sub(rf"\b{own_name}\b", name, solution), *keys)
    return found


def _prove(result: NotebookNode, origin: Path) -> None:
    try:
        execute(copy.deepcopy(result), origin.parent, origin.with_suffix(".ipynb"))
    except WordByWordError as error:
        raise WordByWordError(
            f"without the rest of the lesson, a solution fails. Tag any cell that it needs "
            f"assignment, and the cell of its behaviours exercise-checks. {error}"
        ) from error
    for cell in result.cells:
        cell.metadata.pop("number", None)


def _name(stub: NotebookNode) -> str:
    if not (called := CHECK.search(stub.source)):
        raise WordByWordError(f"an exercise cell must end with check(NAME): {stub.source[:60]!r}")
    return called[1]


def _points(cell: NotebookNode) -> float:
    tag = next((tag for tag in tags(cell) if tag.startswith("points")), "points:1")
    if not re.fullmatch(r"points:\d+(\.\d+)?", tag):
        raise WordByWordError(f"cell {cell.metadata.number} has the tag {tag}: write points:3, say")
    return float(tag.partition(":")[2])


def _prose(text: str) -> NotebookNode:
    cell: NotebookNode = new_markdown_cell(relinked(_FOLDED.sub("", text), lambda _: None))
    return cell


def _written(cell: NotebookNode, edition: str) -> list[NotebookNode]:
    """A question, and a cell that is marked by hand. A folded passage is the model answer."""
    if cell.cell_type != "markdown":
        raise WordByWordError(f"cell {cell.metadata.number} is tagged written: make it Markdown")
    model, points = "".join(_FOLDED.findall(cell.source)).strip(), _points(cell)
    name = f"written_{cell.metadata.number}"
    answer = _cell(cell, model, name, solution=True, grade=True, points=points)
    worth = say(f"Points: {points:g}.", edition)
    return [_prose(f"{cell.source}\n\n{worth}"), answer]


def _cell(like: NotebookNode, source: str, name: str, **roles: Any) -> NotebookNode:
    plain = {"schema_version": 3, "solution": False, "grade": False, "locked": False, "task": False}
    metadata = {"nbgrader": plain | {"grade_id": name} | roles}
    new: Any = new_code_cell if like.cell_type == "code" else new_markdown_cell
    cell: NotebookNode = new(source, metadata=metadata | {"number": like.metadata.get("number", 1)})
    return cell
