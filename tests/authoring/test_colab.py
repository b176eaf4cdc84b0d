import subprocess

import nbformat
import pytest

from wordbyword import WordByWordError
from wordbyword.authoring.cells import relinked
from wordbyword.authoring.colab import course_address
from wordbyword.authoring.export import export
from wordbyword.authoring.layout import lay_out
from wordbyword.authoring.pairs import read


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("WORDBYWORD_ADDRESS", raising=False)
    subprocess.run(["git", "init", "-q", "-b", "term"], cwd=tmp_path, check=True)

    def with_origin(address):
        subprocess.run(["git", "remote", "add", "origin", address], cwd=tmp_path, check=True)
        return tmp_path

    return with_origin


@pytest.mark.parametrize(
    "origin",
    [
        "https://github.com/school/nlp.course",
        "https://me:password@github.com/school/nlp.course.git",
        "git@github.com:school/nlp.course.git",
        "ssh://git@github.com/school/nlp.course/",
    ],
)
def test_the_address_is_the_clones_origin(clone, origin):
    assert course_address(clone(origin)) == ("school/nlp.course", "term")


def test_another_host_needs_the_setting(clone, monkeypatch):
    folder = clone("https://me:password@example.org/github.com/school/nlp")
    with pytest.raises(WordByWordError, match="WORDBYWORD_ADDRESS") as raised:
        course_address(folder)
    assert "password" not in str(raised.value)
    monkeypatch.setenv("WORDBYWORD_ADDRESS", "https://github.com/a/b/tree/spring/2")
    assert course_address(folder) == ("a/b", "spring/2")


def test_each_notebook_sets_itself_up_and_links_to_the_others(clone, tmp_path_factory):
    lay_out(folder := clone("git@github.com:school/nlp.git"))
    (folder / "notebooks/Untitled.ipynb").write_text("a learner's")
    written = list(export("colab", folder / "notebooks", folder / "for/colab"))
    assert len(written) == 16
    start = "(https://colab.research.google.com/github/school/nlp/blob/term/"
    for path in written:
        nbformat.validate(notebook := read(path))
        first = next(cell for cell in notebook.cells if cell.cell_type == "code")
        assert "https://github.com/school/nlp/archive/term.zip" in first.source
        assert len(notebook.cells) == len(read(folder / "notebooks" / path.name).cells) + 1
        prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        links = [rest.split(")")[0] for rest in prose.split(start)[1:]]
        assert len(links) == prose.count(".ipynb)") and all((folder / n).exists() for n in links)
    with pytest.raises(WordByWordError, match="export them inside"):
        list(export("colab", folder / "notebooks", tmp_path_factory.mktemp("elsewhere")))


def test_only_links_to_neighbouring_files_change():
    kept = "`f[0](x)`, $a[1](b)$, [web](https://a.org), ![picture](p.png), [above](#top) and "
    assert (
        relinked(kept + "[the `x`\nlesson](01.ipynb)", lambda _: None) == kept + "the `x`\nlesson"
    )
