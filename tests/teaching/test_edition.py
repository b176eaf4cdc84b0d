import re

import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text

from wordbyword.authoring.cells import tags
from wordbyword.authoring.layout import lay_out
from wordbyword.authoring.pairs import read
from wordbyword.teaching import Lesson, annotated, check, diagrams, explore, hint, yours
from wordbyword.teaching.edition import in_edition, say
from wordbyword.teaching.exercise import EXERCISES
from wordbyword.teaching.glossary import token_labels
from wordbyword.teaching.marking import key_of, mark

ENGLISH = re.compile(r"\b(the|is|should|your|it|you|of|and)\b(?<!the the)(?! the)", re.I)


@pytest.fixture(autouse=True)
def in_chinese():
    with in_edition("zh"):
        yield


@pytest.mark.parametrize("name", EXERCISES)
def test_hints_diagnoses_and_checklists_are_chinese(name, capsys):
    exercise, key = EXERCISES[name], key_of(EXERCISES[name])
    hint(name)
    yours(name)
    answers = [*exercise.mistakes.values(), exercise.solution, lambda *_: None]
    verdicts = [mark(answer, key) for answer in answers]
    said = [capsys.readouterr().out, *(v.example for v in verdicts if not key.trials)]
    said += [verdict.message.partition("Error")[0] for verdict in verdicts]  # Python's own words
    assert [text for text in said if ENGLISH.search(text)] == []


def test_a_message_that_is_made_of_parts():
    def said(answer):
        return repr(check(answer, "score")).split("\n")[0]

    assert said(lambda q, k: q[0]).startswith("score：未通过。 你的结果的形状是 (")
    assert "结果的要求是：PyTorch 张量" in said(
        lambda q, k: (q @ k.mT / k.shape[-1] ** 0.5).numpy()
    )
    assert "（位于 `" in said(lambda q, k: 1 / 0) and "division by zero" in said(lambda q, k: 1 / 0)


def test_a_matrix_lines_up_under_a_chinese_label():
    example = check(lambda q, k: q @ k.mT, "score").example
    assert re.search(r"\n预期结果 =\n  \[\[\[.*\n    \[", example) and "queries = [[[" in example


def test_other_peoples_words_are_left_alone():
    for text in ("Loss at step 3", "your loop is in the wrong place", "my training", "{x}"):
        assert say(text) == text


@pytest.mark.parametrize("name", sorted(set(diagrams.__all__) - {"search_tree"}))
def test_a_diagram_is_labelled_in_chinese(name, caplog, recwarn):
    getattr(diagrams, name)()
    plt.gcf().canvas.draw()
    assert "glyph" not in f"{caplog.text} {[w.message for w in recwarn]}".lower()
    texts = [plt.gcf().get_label(), *(text.get_text() for text in plt.gcf().findobj(Text))]
    plt.close()
    assert re.search("[\u4e00-\u9fff]", texts[0])
    assert [text for text in texts[1:] if " " in text and ENGLISH.search(text)] in (
        [],
        ["P(the | …)"],
    )


def test_the_explorer_is_chinese(translator):
    typed, controls, _, report = explore({"m": translator}, "I like kumquats.").children
    assert (typed.description, controls.children[1].description) == ("句子", "束宽")
    assert "未知词：kumquats" in report.value and "wǒ" not in report.value
    typed.value = "汤姆很忙。"
    assert "输入的是中文或日文，而这个模型读的是拉丁字母" in report.value


@pytest.mark.parametrize(
    "settings, glossed",
    [
        ({}, True),
        ({"glosses": False}, False),
        ({"edition": "zh"}, False),
        ({"edition": "zh", "glosses": True}, True),
    ],
)
def test_glosses_can_be_switched_and_conclusions_still_bind(settings, glossed):
    lesson = Lesson(**settings)
    assert ("chá" in annotated("茶")) == ("chá" in token_labels(["茶"])[0]) == glossed
    diagrams.encoder_decoder()
    drawn = {text.get_text() for text in plt.gca().texts}
    plt.close()
    assert ("茶 chá" if glossed else "茶") in drawn
    with pytest.raises(AssertionError, match="the lesson expected"):
        lesson.conclude(False, "yes", "no")


def test_it_says_when_conclusions_do_not_bind(capsys):
    assert not Lesson(seed=1).strict and "no error" in capsys.readouterr().out


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_lessons_own_settings_bind_its_conclusions(tmp_path, language):
    lay_out(tmp_path, language)
    for path in tmp_path.glob("lessons/*.py"):
        (settings,) = (cell for cell in read(path).cells if "settings" in tags(cell))
        exec(settings.source, namespace := {})
        assert namespace["lesson"].strict and namespace["lesson"].edition == language, path.name
