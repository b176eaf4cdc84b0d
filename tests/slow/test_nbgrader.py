"""A class's answers, through nbgrader itself."""

import csv
import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from wordbyword.authoring.export import export
from wordbyword.authoring.pairs import read

pytestmark = pytest.mark.slow
OURS = "wordbyword.teaching.exercises"
ENDLESS = "def {}(*arguments):\n    while True:\n        pass"


def test_right_wrong_recursive_endless_and_copying_answers(root, tmp_path):
    def nbgrader(*words):
        subprocess.run([sys.executable, "-m", "nbgrader", *words], cwd=tmp_path, check=True)

    lesson = read(root / "notebooks/05_encoder_decoder.ipynb")
    lesson.cells = [c for c in lesson.cells if re.search("^#|import |\ncheck\\(", c.source)]
    manual = (root / "docs/teaching.md").read_text(encoding="utf-8")
    definition, stub, *_ = re.findall(r"(?ms)^```python\n(.*?)^```", manual)
    lesson.cells[3:3] = [
        new_code_cell(definition, metadata={"tags": ["exercise-definition"]}),
        new_code_cell(stub, metadata={"tags": ["exercise", "points:4"]}),
        new_markdown_cell("Why?<details>Because.</details>", metadata={"tags": ["written"]}),
    ]
    nbformat.write(lesson, tmp_path / "lesson.ipynb")
    list(export("assignment", tmp_path / "lesson.ipynb", tmp_path / "source/week/05.ipynb"))
    nbgrader("generate_assignment", "week")
    handed_out = (tmp_path / "release/week/05.ipynb").read_text(encoding="utf-8")
    secrets = r"len\(set|Because\.|scheduler\.step\(\)\\n|BEGIN"
    assert not re.search(secrets, handed_out)

    source = nbformat.read(tmp_path / "source/week/05.ipynb", 4)
    roles = ((c.metadata.get("nbgrader", {}), c) for c in source.cells if c.cell_type == "code")
    right = {
        role["grade_id"]: re.sub(r".*###.*\n?", "", cell.source)
        for role, cell in roles
        if role.get("solution")
    }
    ratio = "def type_token_ratio(tokens):\n    return {}".format
    classes = {
        "right": right | {"type_token_ratio": ratio("len({*tokens}) / len(tokens)")},
        "wrong": {
            "type_token_ratio": ratio("len(tokens) / len({*tokens})"),
            "train_translator": right["train_translator"].replace("optimizer.zero_grad()", ""),
            "greedy": right["greedy"],
        },
        "recursive": {"type_token_ratio": ratio("type_token_ratio(tokens)")},
        "endless": {name: ENDLESS.format(name) for name in ("type_token_ratio", "greedy_decode")}
        | {"greedy": right["greedy"], "output_shape": "while True:\n    pass"},
        "copying": {
            "ClassicEncoderDecoder": "from wordbyword.models.classic import ClassicEncoderDecoder",
            "train_translator": f"from {OURS}.translator_loops import train_translator",
            "greedy": "import sys\ndef greedy(*given):\n"
            f"    return sys.modules['{OURS}.encoder_decoder'].greedy(*given)",
        },
        "blank": {},
    }
    for student, written in classes.items():
        copy = nbformat.reads(handed_out, 4)
        for cell in copy.cells:
            cell.source = written.get(
                cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source
            )
        (tmp_path / f"submitted/{student}/week").mkdir(parents=True)
        nbformat.write(copy, tmp_path / f"submitted/{student}/week/05.ipynb")
    nbgrader("autograde", "week")
    nbgrader("export")
    rows = list(csv.DictReader((tmp_path / "grades.csv").read_text().splitlines()))
    marks = {row["student_id"]: float(row["score"]) for row in rows}
    assert marks == dict.fromkeys(classes, 0) | {"right": 10, "wrong": 1, "endless": 1}
    assert {float(row["max_score"]) for row in rows} == {11}

    nbgrader("generate_feedback", "week")
    for student, diagnoses in {
        "wrong": ["the ratio is upside down", "Gradients pile up"],
        "recursive": ["RecursionError"],
        "endless": ["it never ends"],
        "copying": ["It uses wordbyword.models.classic", "own solution"],
    }.items():
        page = (tmp_path / f"feedback/{student}/week/05.html").read_text(encoding="utf-8")
        feedback = re.sub(r"<[^>]*>", "", page)
        assert all(diagnosis in feedback for diagnosis in diagnoses)
        assert not re.search(r"len\(set|Because\.|nn\.GRU\(width", feedback)
