"""Keep lessons/NAME.py and notebooks/NAME.ipynb level, by content and never by file time.

Nothing else pairs them. JupyterLab sees plain notebooks, so it can always open and save one.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode

from wordbyword.authoring.cells import number_cells, tags
from wordbyword.authoring.layout import end_live_pairing
from wordbyword.authoring.running import execute
from wordbyword.errors import WordByWordError
from wordbyword.teaching.display import PRIVATE

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
# What the text holds. Any other metadata lives in the notebook alone, and is kept there.
_IN_TEXT = {"notebook_metadata_filter": "kernelspec,-jupytext", "cell_metadata_filter": "tags,-all"}
_WIDGET = "application/vnd.jupyter.widget-view+json"


def content(notebook: NotebookNode) -> str:
    """A hash of what an author writes: each cell's type, source and tags.

    An empty cell is not an edit: JupyterLab adds one when the last cell is run.
    """
    cells = [(c.cell_type, c.source.strip(), tags(c)) for c in notebook.cells if c.source.strip()]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:16]


def read(path: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = jupytext.reads(path.read_text(encoding="utf-8-sig"), path.suffix)
    except (OSError, ValueError) as error:
        raise WordByWordError(f"cannot read {path} as a notebook: {error}") from error
    return notebook


def lessons_in(folder: Path, wanted: Sequence[str] = ()) -> list[str]:
    """The names of a course's lessons, or of those `wanted`: each by number, name or file."""
    found = [*folder.glob("lessons/[!_.]*.py"), *folder.glob("notebooks/[!.]*.ipynb")]
    names = sorted({path.stem for path in found})
    if not names:
        raise WordByWordError(f"no lessons in {folder / 'lessons'}: run this in the course folder")

    def number(name: str) -> str:
        return re.sub(r"^0+(?=\d)", "", name.split("_")[0])

    chosen = set()
    for word in wanted:
        given = re.sub(r"\.(py|ipynb)$", "", Path(word).name)
        matches = {given} & set(names) or {n for n in names if number(n) == number(given)}
        if not matches:
            raise WordByWordError(f"no such lesson: {word}. There are {', '.join(names)}")
        chosen |= matches
    return sorted(chosen) or names


def paired_notebooks(folder: Path) -> list[Path]:
    """Those that are lessons. Any other, such as a learner's copy, is not for publishing."""
    texts = folder.resolve().parent / "lessons"
    found = [path for path in folder.glob("*.ipynb") if (texts / f"{path.stem}.py").exists()]
    if not found:
        raise WordByWordError(f"no notebook in {folder} has its text in {texts}")
    return sorted(found)


def rebuild(
    folder: Path, wanted: Sequence[str] = (), keep: str | None = None, run: bool = True
) -> Iterator[str]:
    """Carry each pair's edit to its other side and run it. Yields a line for each pair."""
    names = lessons_in(folder, wanted)
    pairs = [(folder / f"lessons/{name}.py", folder / f"notebooks/{name}.ipynb") for name in names]
    for text, notebook in pairs:  # find every conflict before writing anything
        _newer(text, notebook, keep)
    end_live_pairing(folder)
    for text, notebook in pairs:
        started, before = time.perf_counter(), _snapshot(text, notebook)
        newer, dropped = _newer(text, notebook, keep)
        result = read(newer)
        result.metadata["jupytext"] = dict(_IN_TEXT)
        if newer == text and notebook.exists():
            result = combine_inputs_with_outputs(result, read(notebook), "py:percent")
        notebook.parent.mkdir(exist_ok=True)
        if run:
            execute(result, notebook.parent, newer)
        if _snapshot(text, notebook) != before:
            raise WordByWordError(f"{text.stem} was edited while it ran. Nothing was written")
        remembered = _remembered(result, text.stem)
        tidy(result, text.stem)
        if dropped:
            copy = (
                folder / "dropped" / f"{dropped.stem}-{content(read(dropped))[:8]}{dropped.suffix}"
            )
            _replace(copy, dropped.read_text(encoding="utf-8"))
            yield f"{dropped.name} as it was: {copy.relative_to(folder)}"
        if newer == notebook:
            _replace(text, as_text(result))
            _replace(_carried(text), f"{remembered} {content(result)}")
        _replace(notebook, nbformat.writes(result) + "\n")
        yield f"{text.stem}: {time.perf_counter() - started:.0f} s"


def withhold(notebook: NotebookNode) -> NotebookNode:
    """Take out the outputs that show a corpus's rows, and widgets, whose state may hold them."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if PRIVATE not in [*tags(cell), *output.get("metadata", {})]
                and _WIDGET not in output.get("data", {})
            ]
    return notebook


def _newer(text: Path, notebook: Path, keep: str | None) -> tuple[Path, Path | None]:
    """The side that holds the edit, and the other if it holds one too."""
    if not (text.exists() and notebook.exists()):
        return text if text.exists() else notebook, None
    in_text, stored = content(read(text)), read(notebook)
    unedited = [_remembered(stored, text.stem)]
    carried = _carried(text).read_text().split() if _carried(text).exists() else []
    if carried[:1] == unedited:
        unedited = carried
    if content(stored) in (in_text, *unedited):
        return text, None
    if in_text in unedited:
        return notebook, None
    if keep is None:
        raise WordByWordError(
            f"{text.name} and {notebook.name} have both changed since the last rebuild, so nothing "
            "was written. Merge the edits into one, and name it: --keep text or --keep notebook"
        )
    return (text, notebook) if keep == "text" else (notebook, text)


def _remembered(notebook: NotebookNode, name: str) -> str:
    """A notebook's content when it was last rebuilt. A renamed copy remembers another's."""
    last = notebook.metadata.get("wordbyword", {})
    return str(last.get("content", "") if last.get("name", name) == name else "")


def _carried(text: Path) -> Path:
    """Holds what a notebook remembered, and the content that was then carried into its text.

    A notebook that stays open in JupyterLab goes on saving what it remembered when it was opened.
    """
    return text.parent.parent / ".rebuilt" / text.stem


def tidy(notebook: NotebookNode, name: str) -> None:
    """Leave only what reads well with no kernel, and what is the same from run to run."""
    withhold(notebook).metadata.pop("jupytext", None)
    notebook.metadata.setdefault("kernelspec", KERNEL)
    notebook.metadata["language_info"] = {"name": "python"}
    notebook.metadata["wordbyword"] = {"content": content(notebook), "name": name}
    number_cells(notebook)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "stream":  # a progress bar overwrites its line, then blanks it
                output.text = re.sub(r"(?m)^.*\r|^ +\Z", "", output.text)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("text") != ""]


def as_text(notebook: NotebookNode) -> str:
    filtered = {**notebook, "metadata": {**notebook.metadata, "jupytext": _IN_TEXT}}
    return str(jupytext.writes(nbformat.from_dict(filtered), fmt="py:percent"))


def _snapshot(*paths: Path) -> list[bytes | None]:
    return [path.read_bytes() if path.exists() else None for path in paths]


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
