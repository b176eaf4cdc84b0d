"""Lay out each edition of the site in FOLDER/LANGUAGE, less the outputs that are not ours."""

import html
import re
import shutil
import sys
from pathlib import Path
from string import Template

import nbformat

from wordbyword import WordByWordError
from wordbyword.authoring.cells import title
from wordbyword.authoring.colab import course_address
from wordbyword.authoring.export import export
from wordbyword.authoring.pairs import paired_notebooks, read, withhold
from wordbyword.authoring.translating import translated
from wordbyword.teaching.edition import editions, say

GLOSSARY = Path("docs/glossary.md").read_text(encoding="utf-8")
ENTRY = re.compile(r"(?m)^\| ([^|]+) \|(?=.*\]\(\.\./notebooks/(\w+)\.ipynb\) \|$)")
TAUGHT_IN = dict(ENTRY.findall(GLOSSARY))
CHINESE = dict(re.findall(r"(?m)^\| ([^|]+) \| ([^|]*[\u4e00-\u9fff])", GLOSSARY))


def anchor(term):
    return "term-" + re.sub(r"\W+", "-", term.lower())


def to_glossary(term, words):
    return f'<a href="../docs/glossary.html#{anchor(term)}">{words}</a>'


def with_terms(text):
    """Where a lesson puts a term in bold, it links to the glossary."""
    for term in TAUGHT_IN:
        bold = rf"(?i)(?<=\*\*)({re.escape(term)}s?|{re.escape(CHINESE.get(term, term))})(?=\*\*)"
        text = re.sub(bold, lambda found, term=term: to_glossary(term, found[0]), text)
    return text


def with_alt_text(output):
    """The site's builder would give one alt text to all of a cell's figures."""
    if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
        source = "data:image/png;base64," + output.data["image/png"].strip()
        output.data = {"text/html": f'<img alt="{html.escape(alt)}" src="{source}">'}


def page(path, address, language):
    lesson = translated(withhold(read(path)), path.stem, language)
    for cell in lesson.cells:
        if cell.cell_type == "markdown":
            cell.source = with_terms(cell.source)
        for output in cell.get("outputs", []):
            with_alt_text(output)
    if not title(lesson):
        lesson.cells.insert(0, nbformat.v4.new_markdown_cell(f"# {path.stem}"))
    if address:
        link = address.in_colab(f"{colab_folder(language)}/{path.name}")
        heading = f"# {title(lesson)}"
        words = say("Open in Colab", language)
        button = f'{heading}\n\n<a class="colab" href="{link}">{words}</a>\n'
        first = next(c for c in lesson.cells if c.cell_type == "markdown" and heading in c.source)
        first.source = first.source.replace(heading, button, 1)
    names = CHINESE if language == "zh" else {}
    own = (term for term, name in TAUGHT_IN.items() if name == path.stem)
    if terms := ", ".join(to_glossary(term, names.get(term, term)) for term in own):
        lesson.cells.append(
            nbformat.v4.new_markdown_cell(say(f"In the glossary: {terms}.", language))
        )
    return lesson


def colab_folder(language):
    return "colab" if language == "en" else f"colab/{language}"


def colab_address():
    """Also write the notebooks that the buttons open."""
    try:
        address = course_address(Path())
    except WordByWordError as error:
        return print(f"The site will have no Colab buttons. {error}")
    for language in editions():
        list(export("colab", Path("notebooks"), Path(colab_folder(language)), True, language))
    print("The Colab buttons open the notebooks in colab/: commit and push that folder.")
    return address


def index(language):
    """That edition's README if it has one, and the contents. The page has its own switch."""
    readme = next(p for p in map(Path, [f"README.{language}.md", "README.md"]) if p.exists())
    text = re.sub(r"(?m)^\[[^]]*\]\(README[.\w]*\.md\)$", "", readme.read_text(encoding="utf-8"))
    captions = {"lessons": say("Lessons", language), "manual": say("Manual", language)}
    contents = Template(Path("docs/contents.txt").read_text(encoding="utf-8"))
    return text + contents.substitute(captions)


address = colab_address()
anchored = ENTRY.sub(lambda row: f'| <span id="{anchor(row[1])}">{row[1]}</span> |', GLOSSARY)
for language in editions():
    shutil.copytree("docs", (folder := Path(sys.argv[1], language)) / "docs")
    shutil.copy("CHANGELOG.md", folder)
    (folder / "docs/glossary.md").write_text(anchored, encoding="utf-8")
    (folder / "index.md").write_text(index(language), encoding="utf-8")
    (folder / "notebooks").mkdir()
    for path in paired_notebooks(Path("notebooks")):
        nbformat.write(page(path, address, language), folder / path)
