"""Pressing stop in a lesson, in a real kernel."""

import sys

import nbformat
import pytest
from nbclient import NotebookClient

SETUP = """
import signal, wordbyword
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.teaching import Lesson
lesson, data, presses = Lesson(), wordbyword.prepare(phrasebook(500)), []
def press():
    if presses and presses.pop():
        signal.raise_signal(signal.SIGINT)
def loss(logits, targets):
    press()
    return logits.square().mean()
tiny = dict(width=4, steps=4, loss=loss, progress=False)
"""
STOPPABLE = [
    "model = lesson.train(data, **tiny)",
    "model = wordbyword.train(data, **tiny)",
    "model = [0]\npress()\nmodel[0] = 1",  # trained in place, as lesson 02's networks are
]


@pytest.fixture(scope="module")
def run_cell():
    client = NotebookClient(nbformat.v4.new_notebook(), allow_errors=True)

    def run(source):
        client.nb.cells = [cell := nbformat.v4.new_code_cell(source)]
        client.execute_cell(cell, 0)
        return any(output.output_type == "error" for output in cell.outputs), str(cell.outputs)

    with client.setup_kernel():
        assert not run(SETUP)[0]
        yield run


def test_progress_is_text_and_no_widget(run_cell):
    shown = run_cell("lesson.train(data, **tiny | {'progress': True})")[1]
    assert "step" in shown and "widget" not in shown and "stderr" not in shown


def test_a_learners_cell_shares_the_cores(run_cell):
    code = (
        "import torch; torch.set_num_threads(2)",
        "assert wordbyword.fast.cores._watching.locked()",
    )
    assert not any(run_cell(line)[0] for line in code) or sys.platform != "linux"


@pytest.mark.parametrize("training", STOPPABLE)
def test_nothing_follows_from_a_stopped_cell_until_it_is_run_again(run_cell, training):
    advice, verdict = f"begins “{training.splitlines()[0]}”", "lesson.conclude(True, 'good', 'bad')"
    run_cell(f"{training}\nscore = 1\npresses.append(True)")  # an earlier run's results linger
    failed, shown = run_cell(training)
    assert failed and advice in shown  # a cell that fails ends Run All
    for later in ("score = len([model])", "print(score)", verdict):
        failed, shown = run_cell(later)
        assert failed and advice in shown and "'good'" not in shown
    assert not run_cell("print(len(data.train))")[0]
    assert not run_cell(training)[0]
    failed, shown = run_cell(verdict)
    assert not failed and "'good'" in shown
