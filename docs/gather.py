"""Copy what the site is made of into a folder, without the outputs that are not ours to publish."""

import html
import re
import shutil
import sys
from pathlib import Path

import nbformat

from wordbyword import WordByWordError
from wordbyword.authoring.cells import title
from wordbyword.authoring.colab import course_address
from wordbyword.authoring.export import export
from wordbyword.authoring.pairs import paired_notebooks, read, withhold

GLOSSARY = Path("docs/glossary.md").read_text(encoding="utf-8")
ENTRY = re.compile(r"(?m)^\| ([^|]+) \|(?=.*\]\(\.\./notebooks/(\w+)\.ipynb\) \|$)")
TAUGHT_IN = dict(ENTRY.findall(GLOSSARY))


def anchor(term):
    return "term-" + re.sub(r"\W+", "-", term.lower())


def to_glossary(term, words):
    return f'<a href="../docs/glossary.html#{anchor(term)}">{words}</a>'


def with_terms(text):
    """Where a lesson puts a term in bold, it links to the glossary."""
    for term in TAUGHT_IN:
        bold = rf"(?i)(?<=\*\*){re.escape(term)}s?(?=\*\*)"
        text = re.sub(bold, lambda found, term=term: to_glossary(term, found[0]), text)
    return text


def with_alt_text(output):
    """The site's builder would give one alt text to all of a cell's figures."""
    if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
        source = "data:image/png;base64," + output.data["image/png"].strip()
        output.data = {"text/html": f'<img alt="{html.escape(alt)}" src="{source}">'}


def page(path, address):
    lesson = withhold(read(path))
    for cell in lesson.cells:
        if cell.cell_type == "markdown":
            cell.source = with_terms(cell.source)
        for output in cell.get("outputs", []):
            with_alt_text(output)
    if not title(lesson):
        lesson.cells.insert(0, nbformat.v4.new_markdown_cell(f"# {path.stem}"))
    if address:
        link = address.in_colab(f"colab/{path.name}")
        heading = f"# {title(lesson)}"
        button = f'{heading}\n\n<a class="colab" href="{link}">Open in Colab</a>\n'
        first = next(c for c in lesson.cells if c.cell_type == "markdown" and heading in c.source)
        first.source = first.source.replace(heading, button, 1)
    if terms := [to_glossary(term, term) for term in TAUGHT_IN if TAUGHT_IN[term] == path.stem]:
        lesson.cells.append(nbformat.v4.new_markdown_cell(f"In the glossary: {', '.join(terms)}."))
    return lesson


def colab_address():
    """Also write the notebooks that the buttons open."""
    try:
        address = course_address(Path())
    except WordByWordError as error:
        return print(f"The site will have no Colab buttons. {error}")
    list(export("colab", Path("notebooks"), Path("colab"), overwrite=True))
    print("The Colab buttons open the notebooks in colab/: commit and push that folder.")
    return address


folder, address = Path(sys.argv[1]), colab_address()
shutil.copytree("docs", folder / "docs")
shutil.copy("CHANGELOG.md", folder)
anchored = ENTRY.sub(lambda row: f'| <span id="{anchor(row[1])}">{row[1]}</span> |', GLOSSARY)
(folder / "docs/glossary.md").write_text(anchored, encoding="utf-8")
index = [Path(name).read_text(encoding="utf-8") for name in ("README.md", "docs/contents.txt")]
(folder / "index.md").write_text("".join(index), encoding="utf-8")
(folder / "notebooks").mkdir()
for path in paired_notebooks(Path("notebooks")):
    nbformat.write(page(path, address), folder / path)
