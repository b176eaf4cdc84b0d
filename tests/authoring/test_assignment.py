import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from wordbyword import WordByWordError
from wordbyword.authoring.assignment import assignment
from wordbyword.authoring.export import export
from wordbyword.authoring.pairs import read
from wordbyword.teaching.grading import NoMarks

LESSONS = sorted(Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))
DEFINITION = """\
SECRET = 2


def helper(n):
    return SECRET * n


def twice(n):
    return helper(n)


Exercise(twice, lambda random, n: (int(random.integers(5, 50)),), "hint",
         {"it is squared": lambda n: n * n}, behaviours=[keeps_zero])"""
CHECKS = 'def keeps_zero(answer):\n    assert answer(0) == 0, "Twice 0 is 0."'


def lesson_of(*cells):
    return new_notebook(cells=[new(source, metadata={"tags": tags}) for new, source, tags in cells])


def own_lesson(checks=("exercise-checks",), points="points:2.5"):
    return lesson_of(
        (new_markdown_cell, "# Doubling", []),
        (new_code_cell, "from wordbyword.teaching import Exercise, check\nprint('training')", []),
        (new_markdown_cell, "Before.\n\n### Double it\n\nAs in [lesson 00](00_toolkit.ipynb).", []),
        (new_code_cell, CHECKS, list(checks)),
        (new_code_cell, DEFINITION, ["exercise-definition"]),
        (new_code_cell, "def twice(n):\n    raise NotImplementedError\n\n\ncheck(twice)",
         ["exercise", points]),
        (new_markdown_cell, "Why?\n<details>\n<summary>Answer</summary>\n\nBecause.\n</details>",
         ["written", "points:3"]),
    )  # fmt: skip


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return assignment(own_lesson(), tmp_path_factory.mktemp("own") / "own.ipynb")


def run(notebook, *_):
    namespace = {"__name__": "__main__"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    return namespace


def graded(notebook, name):
    return next(c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == name)


def without_hidden_parts(source):
    return re.sub(r"(?s)### BEGIN (SOLUTION|HIDDEN TESTS).*?### END \1", "", source)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lessons_solutions_earn_every_mark_without_the_lesson(path, monkeypatch, capsys):
    monkeypatch.setattr("wordbyword.authoring.assignment.execute", run)
    result = assignment(read(path), path)
    nbformat.validate(result)
    points = sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in result.cells)
    assert capsys.readouterr().out.count(": passed.") == points >= 3
    for before, cell in zip(result.cells, result.cells[1:]):
        assert not re.search(r"<details>|\.ipynb\)|yours\(|lesson\.data\(\)$", cell.source)
        if cell.metadata.get("nbgrader", {}).get("solution"):
            assert before.cell_type == "markdown", "an exercise needs its instructions"


def test_students_get_instructions_and_points_and_no_solution(own):
    handed_out = [without_hidden_parts(c.source) for c in own.cells if c.source != "Because."]
    assert not re.search("SECRET|helper|training|Before|Because", "".join(handed_out))
    assert "### Double it\n\nAs in lesson 00." in handed_out
    roles = [cell.metadata.nbgrader for cell in own.cells if "nbgrader" in cell.metadata]
    assert [(role.points, role.solution) for role in roles if role.grade] == [
        (2.5, False),
        (3, True),
    ]


def marked(test, answer, namespace):
    try:
        exec(f"{answer}\n{test}", namespace)
    except NoMarks as error:
        return str(error)
    return "passed"


def test_the_visible_check_diagnoses_and_the_hidden_one_has_more_inputs(own, monkeypatch):
    def mark(test, body):
        return marked(test, f"def twice(n): return {body}", vars(__import__("__main__")))

    for name in ("twice", "keeps_zero", "grade", "_key"):  # the key names a check in __main__
        monkeypatch.setattr(f"__main__.{name}", None, raising=False)
    hidden = graded(own, "twice_test").source
    visible = without_hidden_parts(hidden)
    for test in (visible, hidden):
        assert mark(test, "n + n") == mark(test, "2 + twice(n - 1) if n else 0") == "passed"
        assert "it is squared" in mark(test, "n ** 2")
        assert "RecursionError" in mark(test, "twice(n)")
        assert "Twice 0 is 0" in mark(test, "n + n or 1")
    table = {0: 0}
    while (said := mark(visible, f"{table}.get(n)")) != "passed":
        n = int(re.search(r"n = (\d+)", said)[1])
        table[n] = 2 * n
    assert "failed" in mark(hidden, f"{table}.get(n)")


def test_an_export_that_could_not_be_graded_is_refused(tmp_path):
    with pytest.raises(WordByWordError, match="exercise-checks.*cell 6.*keeps_zero"):
        assignment(own_lesson(checks=()), tmp_path / "a.ipynb")
    stub = "def pick(matrix, columns):\n    raise NotImplementedError\ncheck(pick)"
    with pytest.raises(WordByWordError, match="write points:3"):
        assignment(lesson_of((new_code_cell, stub, ["exercise", "points=2"])), tmp_path / "a.ipynb")
    with pytest.raises(WordByWordError, match="no cell that is tagged exercise"):
        assignment(lesson_of((new_code_cell, "1", [])), tmp_path / "a.ipynb")


def test_an_export_replaces_nothing_unasked_and_never_the_lesson(tmp_path):
    nbformat.write(own_lesson(), path := tmp_path / "a.ipynb")
    (tmp_path / "b.ipynb").write_text("mine")
    with pytest.raises(WordByWordError, match="--overwrite"):
        list(export("assignment", path, tmp_path / "b.ipynb"))
    with pytest.raises(WordByWordError, match="the lesson itself"):
        list(export("assignment", path, path, overwrite=True))
    assert (tmp_path / "b.ipynb").read_text() == "mine"
