"""Copy the course out of the package into a folder."""

from importlib.resources import files
from pathlib import Path

# With this file in a course, JupyterLab writes both halves of a pair, and later trusts whichever
# has the newer file time. A copy, or a server started in another folder, then hides or erases work.
_LIVE_PAIRING = """\
notebook_metadata_filter = "kernelspec,-jupytext"
cell_metadata_filter = "tags,-all"

[formats]
"notebooks/" = "ipynb"
"lessons/" = "py:percent"
"""


def lay_out(folder: Path, language: str = "en") -> list[str]:
    """Write whatever is missing, and give the names of what was there already and was kept."""
    kept = []
    for notebook in sorted(files("wordbyword.notebooks").iterdir(), key=lambda file: file.name):
        if notebook.name.endswith(".ipynb"):
            name = notebook.name.removesuffix(".ipynb")
            pair = folder / "notebooks" / notebook.name, folder / "lessons" / f"{name}.py"
            # A fresh half would look like an edit to the learner's half, so add neither.
            if any(path.exists() for path in pair):
                kept.append(name)
                continue
            for path, content in zip(pair, _contents(name, language)):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    end_live_pairing(folder)
    return kept


def _contents(name: str, language: str) -> tuple[bytes, bytes]:
    """A lesson's notebook and its text."""
    notebook = files("wordbyword.notebooks") / f"{name}.ipynb"
    if language == "en":
        return notebook.read_bytes(), (files("wordbyword.lessons") / f"{name}.py").read_bytes()
    import nbformat  # these take seconds to import

    from wordbyword.authoring.pairs import as_text, read, tidy
    from wordbyword.authoring.translating import translated

    tidy(lesson := translated(read(Path(str(notebook))), name, language), name)
    return f"{nbformat.writes(lesson)}\n".encode(), as_text(lesson).encode()


def end_live_pairing(folder: Path) -> None:
    """Remove the settings that release 0.1.0 wrote, unless their owner has changed them."""
    path = folder / "jupytext.toml"
    if path.exists() and path.read_text(encoding="utf-8") == _LIVE_PAIRING:
        path.unlink()
