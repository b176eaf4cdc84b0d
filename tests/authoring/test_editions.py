import ast
import io
import re
import shutil

import nbformat
import pytest
from babel.messages.pofile import read_po, write_po
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from wordbyword import WordByWordError
from wordbyword.authoring.catalogues import unfaithful, update
from wordbyword.authoring.export import export
from wordbyword.authoring.layout import lay_out
from wordbyword.authoring.pairs import content, read, rebuild
from wordbyword.authoring.passages import in_markdown, in_python
from wordbyword.authoring.running import execute
from wordbyword.authoring.translating import translated
from wordbyword.teaching import edition

HAN = re.compile("[\u4e00-\u9fff]")


@pytest.mark.parametrize("language", edition.editions()[1:])
def test_nothing_is_missing_or_unfaithful(root, language):
    assert list(update(root, language, write=False)) == [], f"wordbyword translations {language}"


@pytest.mark.parametrize(
    "context, text, translation",
    [
        ("", "Let $x$ be `a`.", "设 $y$ 为 `a`。"),
        ("", "Let $x$ be `a`.", "设 $x$ 为 a。"),
        ("", "See [it](01.ipynb).", "见[此](02.ipynb)。"),
        ("", "## Title", "### 标题"),
        ("", "- one\n- two", "- 一"),
        ("string", "{a:.1f} and {b}", "{a} 和 {b}"),
    ],
)
def test_an_unfaithful_translation_is_caught(context, text, translation):
    assert unfaithful(text, translation, context) and not unfaithful(text, text, context)


def without_strings(source):
    """An f-string's braces may come in any order."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            braces = (part for part in node.values if isinstance(part, ast.FormattedValue))
            node.values = sorted(braces, key=lambda part: re.sub("'.*?'", "", ast.unparse(part)))
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
        if isinstance(node, ast.Call):
            node.keywords = [word for word in node.keywords if word.arg != "edition"]
    return ast.dump(tree)


def test_the_prose_is_chinese_and_the_code_is_the_same(root, chinese):
    for path in root.glob("notebooks/[0-9]*.ipynb"):
        lesson = read(chinese / "notebooks" / path.name)
        nbformat.validate(lesson)
        assert content(lesson) == content(read(chinese / f"lessons/{path.stem}.py"))
        assert "模型" in lesson.cells[0].source.splitlines()[-1], "it says who translated it"
        for ours, theirs in zip(read(path).cells, lesson.cells, strict=True):
            if ours.cell_type == "code":
                assert without_strings(ours.source) == without_strings(theirs.source)
            else:
                shown = re.sub(r"<code>.*?</code>", "", MarkdownIt().render(theirs.source))
                assert HAN.search(shown) and "**" not in shown


def test_diagrams_are_chinese_before_a_lesson_is_run(root, chinese):
    english, ours = (read(f / "notebooks/06_attention.ipynb").cells for f in (root, chinese))
    ((before, after),) = (
        (a.outputs[0], b.outputs[0]) for a, b in zip(english, ours) if "diagrams." in a.source
    )
    assert after.data["image/png"] != before.data["image/png"]
    assert "第四个" in after.metadata["image/png"]["alt"] and edition.say("got") == "got"


def test_a_chinese_lesson_runs_with_its_conclusions_checked(chinese):
    lesson = read(path := chinese / "notebooks/01_counting_words.ipynb")
    lesson.cells.append(new_code_cell("print(lesson.strict)\nhint('count_pairs')"))
    execute(lesson, path.parent, path)
    shown = nbformat.writes(lesson)
    assert lesson.cells[-1].outputs[0].text == "True\n" and "遍历 zip" in shown
    assert all(words in shown for words in ("困惑度就从", "尚未作答", ">词元</th>", "横轴"))
    assert "not attempted" not in shown and "Running with" not in shown


def test_a_chinese_notebook_passes_under_nbval(chinese, nbval):
    assert nbval(chinese, "04_sentence_pairs.ipynb") == 0


def test_only_words_are_translated():
    known = {
        "one {x['key']:.1f} of {y!r}": "{y!r} 之 \"一\" {x['key']:.1f} {z}",
        "key": "键",
        "say so": "说\\",
        "a note": "注",
        "Two\nlines.": '两\n"行"',
    }
    source = (
        'def f(x, y):\n    """Two\n    lines."""\n    "é" == "key".strip("key")  # a note\n'
        "    return f\"one {x['key']:.1f} \" f'of {y!r}', 'say ' 'so'"
    )
    exec(new := in_python(source, lambda text, _: known.get(text, text)), namespace := {})
    assert namespace["f"]({"键": 2}, "a") == ("'a' 之 \"一\" 2.0 {z}", "说\\")
    assert '"键".strip("key")  # 注' in new and namespace["f"].__doc__.split() == ["两", '"行"']


def test_wrapping_a_paragraph_anew_changes_no_passage():
    def passages(text):
        found = []
        assert in_markdown(text, lambda passage, _: found.append(passage) or passage) == text
        return found

    rest = "\n\n$$\n\\text{a b}\n$$\n\n```sh\nrun this\n\nand this\n```\n\n- one\n  more\n- two"
    assert passages("In step\n2. Go on" + rest) == ["In step 2. Go on", "- one more\n- two"]
    assert passages("In step 2. Go\non" + rest) == passages("In step\n2. Go on" + rest)


def test_an_instructors_edit_shows_in_english_and_blocks_nothing(root, tmp_path):
    lay_out(tmp_path)
    text = tmp_path / "lessons/01_counting_words.py"
    text.write_text(text.read_text("utf-8").replace("## Let it write", "## Our turn"), "utf-8")
    list(rebuild(tmp_path, ["01"], run=False))
    notebook = tmp_path / "notebooks/01_counting_words.ipynb"
    for form, words in {"slides": "<h2>Our turn", "assignment": "edition='zh'"}.items():
        (made,) = export(form, notebook, tmp_path / form, language="zh")
        assert words in made.read_text("utf-8") and "练习：困惑度" in made.read_text("utf-8")
    own = new_notebook(cells=[new_markdown_cell("Mine"), new_code_cell("%time 1")])
    assert [cell.source for cell in translated(own, "mine", "zh").cells] == ["Mine", "%time 1"]


def test_a_chinese_course_is_edited_and_rebuilt_like_any_other(chinese, tmp_path):
    shutil.copytree(chinese, tmp_path, dirs_exist_ok=True)
    text = tmp_path / "lessons/00_toolkit.py"
    text.write_text(text.read_text("utf-8").replace("预备知识", "热身"), "utf-8")
    list(rebuild(tmp_path, ["00"], run=False))
    assert "热身" in read(path := tmp_path / "notebooks/00_toolkit.ipynb").cells[0].source
    with pytest.raises(WordByWordError, match="only English lessons"):
        translated(read(path), path.stem, "en")
    with pytest.raises(WordByWordError, match="unknown edition 'cn'"):
        lay_out(tmp_path / "other", "cn")
    assert not (tmp_path / "other").exists()


def test_a_third_language_needs_a_catalogue_and_no_code(tmp_path, monkeypatch):
    for folder in ("lessons", "data/locales"):
        (tmp_path / folder).mkdir(parents=True)
    text, path = tmp_path / "lessons/a.py", tmp_path / "data/locales/sv/a.po"
    text.write_text("# %% [markdown]\n# Count the words.\n#\n# Then stop.\n")
    assert list(update(tmp_path, "sv")) == ["a.po: new: Count the words.", "a.po: new: Then stop."]
    catalogue = read_po(io.BytesIO(path.read_bytes()))
    catalogue["Count the words."].string, catalogue["Then stop."].string = "Räkna orden.", "Sluta."
    with path.open("wb") as file:
        write_po(file, catalogue)
    text.write_text(text.read_text().replace("the words", "all the words"))
    assert list(update(tmp_path, "sv")) == ["a.po: changed: Count all the words."]
    assert "Räkna orden." in path.read_text("utf-8"), "the old translation is there to start from"
    monkeypatch.setattr(edition, "LOCALES", tmp_path / "data/locales")
    assert translated(read(text), "a", "sv").cells[0].source == "Count all the words.\n\nSluta."
    with pytest.raises(WordByWordError, match="not a language's code"):
        list(update(tmp_path, "../x"))
