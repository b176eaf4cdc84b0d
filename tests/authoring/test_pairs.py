import os

import nbformat
import pytest

from wordbyword import WordByWordError
from wordbyword.authoring.export import assignment, export
from wordbyword.authoring.layout import PAIRING, lay_out
from wordbyword.authoring.pairs import as_text, content, read, rebuild


@pytest.fixture
def pair(tmp_path):
    text, notebook = tmp_path / "lessons/01_a.py", tmp_path / "notebooks/01_a.ipynb"
    text.parent.mkdir()
    text.write_text('# %%\nprint("one")\n\n# %% tags=["corpus-rows"]\nprint("two")\n')
    list(rebuild(tmp_path, run=False))
    return text, notebook


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (0, 0))  # the edited side looks the older


def test_the_committed_pairs_have_not_drifted(root):
    names = sorted(path.stem for path in root.glob("lessons/[0-9]*.py"))
    assert len(names) == 10 and names == sorted(p.stem for p in root.glob("notebooks/*.ipynb"))
    for name in names:
        text, notebook = read(root / f"lessons/{name}.py"), read(root / f"notebooks/{name}.ipynb")
        assert content(text) == content(notebook), f"run: wordbyword rebuild {name[:2]}"
        # A clone's file times are arbitrary, and Jupytext then opens only a pair that is exact.
        assert as_text(notebook) == (root / f"lessons/{name}.py").read_text(encoding="utf-8")


def test_committed_notebooks_were_run_on_real_corpora_and_hold_no_rows(root):
    for path in root.glob("notebooks/*.ipynb"):
        cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
        assert all(cell.execution_count for cell in cells)
        assert not any(
            cell.outputs for cell in cells if "corpus-rows" in cell.metadata.get("tags", [])
        )
        printed = "".join(output.get("text", "") for cell in cells for output in cell.outputs)
        assert "tatoeba: " in printed or "brown: " in printed


def test_rebuilding_runs_the_notebook_and_withholds_rows(pair, tmp_path):
    list(rebuild(tmp_path))
    first, second = read(pair[1]).cells
    assert first.outputs[0].text == "one\n" and second.outputs == []


@pytest.mark.parametrize("side", [0, 1])
def test_an_edit_on_either_side_reaches_the_other(pair, tmp_path, side):
    edit(pair[side], "one", "uno")
    list(rebuild(tmp_path, run=False))
    assert "uno" in pair[1 - side].read_text() and content(read(pair[0])) == content(read(pair[1]))


def test_metadata_that_only_the_notebook_holds_is_kept(pair, tmp_path):
    notebook = read(pair[1])
    notebook.cells[0].metadata["editable"], notebook.metadata["title"] = False, "Mine"
    nbformat.write(notebook, pair[1])
    edit(pair[0], "two", "dos")
    list(rebuild(tmp_path, run=False))
    notebook = read(pair[1])
    assert (notebook.cells[0].metadata["editable"], notebook.metadata["title"]) == (False, "Mine")


def test_edits_on_both_sides_stop_it(pair, tmp_path):
    edit(pair[0], "one", "uno")
    edit(pair[1], "two", "dos")
    before = [path.read_bytes() for path in pair]
    with pytest.raises(WordByWordError, match="both changed"):
        list(rebuild(tmp_path))
    assert [path.read_bytes() for path in pair] == before
    list(rebuild(tmp_path, keep="notebook", run=False))
    assert "dos" in pair[0].read_text()


def test_init_never_overwrites(tmp_path, root):
    assert lay_out(tmp_path) == [] and len(list(tmp_path.glob("*/*"))) == 20
    assert (root / "jupytext.toml").read_text() == PAIRING
    (tmp_path / "notebooks/06_attention.ipynb").write_text("mine")
    (tmp_path / "lessons/06_attention.py").unlink()
    assert len(lay_out(tmp_path)) == 10
    assert (tmp_path / "notebooks/06_attention.ipynb").read_text() == "mine"
    assert not (tmp_path / "lessons/06_attention.py").exists()


def test_every_lesson_exports_as_an_assignment(root, tmp_path):
    for path in root.glob("notebooks/*.ipynb"):
        result = assignment(read(path))
        nbformat.validate(result)
        marks = [cell.metadata.get("nbgrader", {}).get("points", 0) for cell in result.cells]
        assert sum(marks) >= 3 and "<details>" not in nbformat.writes(result)
    with pytest.raises(WordByWordError, match="exists already"):
        export("assignment", path, tmp_path)
