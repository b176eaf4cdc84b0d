"""As an instructor would: install, swap the corpus, answer every exercise."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from wordbyword.authoring.pairs import lessons_in, read
from wordbyword.corpora.download import cache_folder

pytestmark = pytest.mark.slow
NUMBERS = [name.split("_")[0] for name in lessons_in(Path(__file__).parents[2])]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_outside_the_checkout(root, tmp_path, source):
    def run(*command, cwd=tmp_path):
        return subprocess.check_output(command, cwd=cwd, encoding="utf-8")

    run(sys.executable, "-m", "venv", "new")
    scripts = tmp_path / "new" / ("Scripts" if os.name == "nt" else "bin")
    pip, command = scripts / "pip", scripts / "wordbyword"
    target = f"git+{root.as_uri()}"
    if source == "wheel":
        run("git", "clone", "-q", root, "clone")
        run(pip, "wheel", "-q", "--no-deps", "./clone")
        target = next(tmp_path.glob("*.whl"))
    run(pip, "install", "-q", "--no-compile", "-c", root / "constraints.txt", target)
    run(command, "init", "course")
    run(command, "init", "chinese", "--language", "zh")
    assert "注意力" in (tmp_path / "chinese/lessons/06_attention.py").read_text(encoding="utf-8")
    assert "01_counting_words" in run(command, "rebuild", "01", cwd=tmp_path / "course")
    run(pip, "install", "-q", "-c", root / "constraints.txt", "sphinx-mathjax-offline")
    run(command, "export", "slides", "course/notebooks/01_counting_words.ipynb", "--out", "01.html")
    run(command, "train", "--corpus", "phrasebook", "--preset", "quick", "--out", "run")
    assert "茶" in run(command, "translate", "run", "Tom likes tea.")


@pytest.mark.parametrize("number", NUMBERS[NUMBERS.index("04") :])
def test_a_lesson_runs_on_swedish_by_its_settings_cell(root, tmp_path, number):
    swedish = cache_folder() / "swe.txt"
    if not swedish.exists():
        pytest.skip(f"put ManyThings' English-Swedish pairs at {swedish}")
    lesson = read(next(root.glob(f"lessons/{number}_*.py")))
    (settings,) = (cell for cell in lesson.cells if "settings" in cell.metadata.get("tags", []))
    settings.source = settings.source.replace('"tatoeba"', repr(os.fspath(swedish)), 1)
    settings.source = settings.source.replace('preset="lesson"', 'preset="quick"')
    NotebookClient(lesson, timeout=900).execute(cwd=str(tmp_path))
    assert "swe.txt: " in nbformat.writes(lesson)


@pytest.mark.parametrize("number", NUMBERS)
def test_a_lesson_runs_on_a_learners_own_answers(root, tmp_path, number):
    text = (root / "tests/inputs/answers.py").read_text(encoding="utf-8")
    lesson = read(next(root.glob(f"lessons/{number}_*.py")))
    for cell in lesson.cells:
        if "exercise" in cell.metadata.get("tags", []):
            name = re.search(r'check\("?(\w+)', cell.source)[1]
            cell.source = f"{name} = answers[{name!r}]\nassert check({name})"
        elif cell.source.startswith("# Paste"):
            names = re.findall(r"\w+_\w+|Classic\w+", cell.source)
            cell.source = "\n".join(f"{name} = answers[{name!r}]" for name in names)
    lesson.cells.insert(0, nbformat.v4.new_code_cell(f"answers = {{}}\nexec({text!r}, answers)"))
    NotebookClient(lesson, timeout=900).execute(cwd=str(tmp_path))
    shown = nbformat.writes(lesson)
    assert "Running with your" in shown and "Once yours passes" not in shown
