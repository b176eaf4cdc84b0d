"""Copy the course out of the package into a folder."""

from importlib.resources import files
from pathlib import Path

PAIRING = """\
notebook_metadata_filter = "kernelspec,-jupytext"
cell_metadata_filter = "tags,-all"

[formats]
"notebooks/" = "ipynb"
"lessons/" = "py:percent"
"""


def lay_out(folder: Path) -> list[str]:
    """Write whatever is missing, and give the names of what was there already and was kept."""
    kept = []
    for notebook in sorted(files("wordbyword.notebooks").iterdir(), key=lambda file: file.name):
        if notebook.name.endswith(".ipynb"):
            name = notebook.name.removesuffix(".ipynb")
            text = files("wordbyword.lessons") / f"{name}.py"
            pair = {
                folder / "notebooks" / notebook.name: notebook,
                folder / "lessons" / text.name: text,
            }
            # Jupytext would let a fresh half of a pair overrule the learner's, so add neither.
            if any(path.exists() for path in pair):
                kept.append(name)
                continue
            for path, original in pair.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(original.read_bytes())
    if not (folder / "jupytext.toml").exists():
        (folder / "jupytext.toml").write_text(PAIRING, encoding="utf-8")
    return kept
