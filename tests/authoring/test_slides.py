"""What a deck holds. tests/slow/test_browser.py looks at how it is laid out."""

import base64
import re

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from wordbyword.authoring.pairs import read
from wordbyword.authoring.slides import slides


def parts(deck):
    return deck.partition('<div id="parts">')[2].partition("<script>")[0]


def test_no_deck_shows_plumbing_or_needs_another_file(root):
    for path in root.glob("notebooks/[0-9]*.ipynb"):
        shown = parts(slides(lesson := read(path), path))
        code = re.sub(
            r"<[^>]*>", "", "\n".join(re.findall(r'(?s)<pre class="code">.*?</pre>', shown))
        )
        assert not re.search(r"Lesson\(|\bimport |yours\(|check\(|plots\.|diagrams\.", code), path
        assert not re.search(r": not attempted|Running with|(src|href)=\"(?!data:|https:)", shown)
        figures = [o for c in lesson.cells for o in c.get("outputs", []) if "image/png" in str(o)]
        assert len(re.findall(r'<img class="figure" src="[^"]+" alt="[^"]{40}', shown)) == len(
            figures
        )


def test_text_stays_text_and_what_is_private_or_skipped_stays_out(tmp_path):
    def printing(text, **metadata):
        return new_code_cell("f()", outputs=[new_output("stream", text=text)], metadata=metadata)

    (tmp_path / "my picture.png").write_bytes(b"picture")
    cells = [
        new_markdown_cell("# <Mine>\n\n![a cat](my%20picture.png) and $x < 1$"),
        printing("<script>$5 or $6"),
        printing("secret", tags=["corpus-rows"]),
        printing("secret", tags=["exercise-definition"]),
        printing("secret", slideshow={"slide_type": "skip"}),
    ]
    deck = slides(new_notebook(cells=cells), tmp_path / "mine.ipynb")
    assert "<title>&lt;Mine&gt;</title>" in deck and "&lt;script&gt;$5 or $6" in parts(deck)
    assert base64.b64encode(b"picture").decode() in deck and "secret" not in parts(deck)
