"""Lessons in the forms that instructors hand out."""

from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from wordbyword.authoring.cells import number_cells
from wordbyword.authoring.pairs import paired_notebooks, read
from wordbyword.authoring.translating import translated
from wordbyword.errors import WordByWordError
from wordbyword.saving import require_free, save_text


def export(
    form: str, source: Path, out: Path, overwrite: bool = False, language: str | None = None
) -> Iterator[Path]:
    """One notebook to a file, or a folder of them to a folder. Yields each file once written."""
    jobs = {source: out}
    if source.is_dir():
        suffix = ".html" if form == "slides" else ".ipynb"
        jobs = {path: out / (path.stem + suffix) for path in paired_notebooks(source)}
    for path, target in jobs.items():
        if target.exists() and target.samefile(path):
            raise WordByWordError(f"{target} is the lesson itself: choose another place")
        require_free(target, overwrite)
    for path, target in jobs.items():
        lesson = translated(read(path), path.stem, language) if language else read(path)
        save_text(target, _converted(form, lesson, path, target), overwrite)
        yield target


def _converted(form: str, lesson: NotebookNode, path: Path, target: Path) -> str:
    if form == "slides":
        from wordbyword.authoring.slides import slides

        return slides(lesson, path)
    if form == "colab":
        from wordbyword.authoring.colab import for_colab

        notebook = for_colab(lesson, path, target)
    else:
        from wordbyword.authoring.assignment import assignment

        notebook = assignment(lesson, path)
    number_cells(notebook)
    return str(nbformat.writes(notebook)) + "\n"
