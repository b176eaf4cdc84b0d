import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupytext import TextFileContentsManager

from wordbyword import WordByWordError
from wordbyword.authoring.layout import _LIVE_PAIRING, lay_out
from wordbyword.authoring.pairs import as_text, content, lessons_in, read, rebuild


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
    assert len(names) == 16 and names == sorted(p.stem for p in root.glob("notebooks/*.ipynb"))
    for name in names:
        text, notebook = read(root / f"lessons/{name}.py"), read(root / f"notebooks/{name}.ipynb")
        assert content(text) == content(notebook), f"run: wordbyword rebuild {name[:2]}"
        assert as_text(notebook) == (root / f"lessons/{name}.py").read_text(encoding="utf-8")


def test_committed_notebooks_were_run_on_real_corpora_and_hold_no_rows(root):
    for path in root.glob("notebooks/*.ipynb"):
        cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
        assert all(cell.execution_count for cell in cells)
        assert not any(
            cell.outputs for cell in cells if "corpus-rows" in cell.metadata.get("tags", [])
        )
        printed = "".join(output.get("text", "") for cell in cells for output in cell.outputs)
        assert "tatoeba: " in printed or "brown: " in printed or path.stem == "00_toolkit"
        assert "\r" not in printed and "step/s" not in printed  # what a progress bar leaves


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
    assert [path.read_bytes() for path in tmp_path.glob("dropped/*")] == before[:1]


def test_a_renamed_copy_is_not_overwritten(pair, tmp_path):
    copy = shutil.copy(pair[1], tmp_path / "notebooks/copy.ipynb")
    edit(copy, "one", "uno")
    list(rebuild(tmp_path, run=False))
    copy.replace(pair[1])
    with pytest.raises(WordByWordError, match="both changed"):
        list(rebuild(tmp_path, run=False))


@pytest.mark.parametrize("newer", ["lessons", "notebooks"])
@pytest.mark.parametrize("history", ["init", "rebuilt", "from 0.1.0"])
def test_jupyterlab_keeps_an_edit_wherever_it_is_started(tmp_path, newer, history):
    if history == "from 0.1.0":
        (tmp_path / "jupytext.toml").write_text(_LIVE_PAIRING)
    lay_out(tmp_path)
    if history == "rebuilt":
        list(rebuild(tmp_path, ["01"], run=False))
    name = "01_counting_words.ipynb"
    inside = TextFileContentsManager(root_dir=str(tmp_path / "notebooks"))
    model = inside.get(name)
    model["content"].cells[0].source = "my answer"
    inside.save(model, name)
    for path in tmp_path.glob("*/01*"):  # as any copy of the course may leave them
        os.utime(path, (2e9 if path.parent.name == newer else 1e9,) * 2)
    outside = TextFileContentsManager(root_dir=str(tmp_path))
    assert outside.get(f"notebooks/{name}")["content"].cells[0].source == "my answer"
    outside.rename(f"notebooks/{name}", "notebooks/mine.ipynb")
    assert outside.get("notebooks/mine.ipynb")["content"].cells[0].source == "my answer"


def test_the_site_leaves_out_rows_that_a_saved_notebook_holds(root, tmp_path):
    shutil.copytree(root / "docs", tmp_path / "docs")
    for name in ("README.md", "CHANGELOG.md"):
        shutil.copy(root / name, tmp_path)

    def cell(text, tags=(), **metadata):
        shown = nbformat.v4.new_output("display_data", {"text/plain": text}, metadata=metadata)
        return nbformat.v4.new_code_cell("", outputs=[shown], metadata={"tags": list(tags)})

    cells = [cell("secret", ["corpus-rows"]), cell("secret", **{"corpus-rows": True}), cell("ours")]
    for name in ("notebooks", "lessons"):
        (tmp_path / name).mkdir()
    (tmp_path / "lessons/a.py").touch()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "notebooks/a.ipynb")
    subprocess.run([sys.executable, "docs/gather.py", "out"], cwd=tmp_path, check=True)
    published = (tmp_path / "out/en/notebooks/a.ipynb").read_text(encoding="utf-8")
    assert "ours" in published and "secret" not in published


def test_init_never_overwrites(tmp_path):
    assert lay_out(tmp_path) == [] and len(list(tmp_path.glob("*/*"))) == 32
    (tmp_path / "notebooks/06_attention.ipynb").write_text("mine")
    (tmp_path / "lessons/06_attention.py").unlink()
    assert len(lay_out(tmp_path)) == 16
    assert (tmp_path / "notebooks/06_attention.ipynb").read_text() == "mine"
    assert not (tmp_path / "lessons/06_attention.py").exists()


@pytest.mark.parametrize(
    "words, chosen",
    [
        (["1"], ["01_a"]),
        (["01", "10"], ["01_a", "10_d"]),
        (["1b", "notebooks/10_d.ipynb"], ["01b_c", "10_d"]),
        (["mine"], ["mine"]),
    ],
)
def test_a_lesson_is_named_by_its_whole_number_or_name(tmp_path, words, chosen):
    (tmp_path / "lessons").mkdir()
    for name in ("01_a", "01b_c", "10_d", "mine"):
        (tmp_path / f"lessons/{name}.py").touch()
    assert lessons_in(tmp_path, words) == chosen
    with pytest.raises(WordByWordError, match="no such lesson: 0. There are 01_a"):
        lessons_in(tmp_path, [*words, "0"])


@pytest.mark.parametrize(
    "side, broken, said",
    [
        (
            0,
            "x = 1\nf = lambda: x / 0\nf()",
            r"01_a.py:7 failed in cell 2, line 3, at `f\(\)`: Zero",
        ),
        (0, "x = 1\nx = = 2", "01_a.py:6 failed in cell 2, line 2, at `x = = 2`: SyntaxError"),
        (1, "1 / 0", "01_a.ipynb failed in cell 2, line 1, at `1 / 0`"),
    ],
)
def test_a_failure_names_its_cell_and_line(pair, tmp_path, side, broken, said):
    edit(pair[side], 'print(\\"two\\")' if side else 'print("two")', broken)
    before = [path.read_bytes() for path in pair]
    with pytest.raises(WordByWordError, match=said):
        list(rebuild(tmp_path))
    assert [path.read_bytes() for path in pair] == before


@pytest.mark.parametrize(
    "side", ["lessons/01_counting_words.py", "notebooks/01_counting_words.ipynb"]
)
def test_a_byte_order_mark_and_windows_line_ends_change_nothing(root, tmp_path, side):
    copy = tmp_path / Path(side).name
    copy.write_bytes(b"\xef\xbb\xbf" + (root / side).read_bytes().replace(b"\n", b"\r\n"))
    assert content(read(copy)) == content(read(root / side))


def test_a_notebook_that_stays_open_may_be_saved_again(pair, tmp_path):
    edit(pair[1], "one", "uno")
    still_open = pair[1].read_bytes()
    list(rebuild(tmp_path, run=False))
    for old, new in [("two", "dos"), ("dos", "zwei")]:
        pair[1].write_bytes(still_open)
        edit(pair[0], old, new)
        list(rebuild(tmp_path, run=False))
        assert [cell.source for cell in read(pair[1]).cells] == ['print("uno")', f'print("{new}")']


def test_running_the_last_cell_is_no_edit(pair, tmp_path):
    notebook = read(pair[1])
    notebook.cells.append(nbformat.v4.new_code_cell(""))
    nbformat.write(notebook, pair[1])
    edit(pair[0], "two", "dos")
    list(rebuild(tmp_path, run=False))
    assert read(pair[1]).cells[1].source == 'print("dos")'


@pytest.mark.parametrize("keep", ["text", "notebook"])
def test_a_lesson_that_is_replaced_by_its_copy_opens(tmp_path, keep):
    lay_out(tmp_path)
    lab, name = TextFileContentsManager(root_dir=str(tmp_path)), "notebooks/01_counting_words.ipynb"
    copy = lab.copy(name)["path"]
    model = lab.get(copy)
    model["content"].cells[0].source = "# Mine"
    lab.save(model, copy)
    (tmp_path / name).unlink()
    lab.rename(copy, name)
    assert lab.get(name)["content"].cells[0].source == "# Mine"
    list(rebuild(tmp_path, ["1"], keep, run=False))
    assert lab.get(name)["content"].cells[0].source == "# Mine"
