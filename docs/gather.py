"""Copy what the site is made of into a folder, without the outputs that are not ours to publish."""

import shutil
import sys
from pathlib import Path

import nbformat

from wordbyword.authoring.pairs import read, withhold

folder = Path(sys.argv[1])
shutil.copytree("docs", folder / "docs")
shutil.copy("CHANGELOG.md", folder)
index = [Path(name).read_text(encoding="utf-8") for name in ("README.md", "docs/contents.txt")]
(folder / "index.md").write_text("".join(index), encoding="utf-8")
(folder / "notebooks").mkdir()
for path in Path("notebooks").glob("*.ipynb"):
    nbformat.write(withhold(read(path)), folder / path)
