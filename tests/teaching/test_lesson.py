import io
import warnings

import matplotlib.pyplot as plt
import pytest
import torch

from wordbyword import WordByWordError
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.teaching import Lesson, explore, plots


def test_a_false_conclusion_fails_only_at_default_settings_under_test(monkeypatch, capsys):
    with pytest.raises(AssertionError, match="it did not"):
        Lesson().conclude(False, "it worked", "it did not")
    Lesson(seed=1).conclude(False, "it worked", "it did not")
    monkeypatch.delenv("WORDBYWORD_STRICT")
    Lesson().conclude(False, "it worked", "it did not")
    assert "it worked" not in capsys.readouterr().out


def test_a_mistyped_setting():
    with pytest.raises(WordByWordError, match="did you mean 'corpus'"):
        Lesson(corpos="tatoeba")


def test_a_missing_corpus_gives_one_note(cache, capsys):
    assert Lesson().data().corpus.name == "phrasebook"
    assert capsys.readouterr().out.count("'text/plain'") == 1


def test_chinese_renders_and_a_missing_glyph_is_an_error():
    def draw(text):
        plots.new_axes(title=text).figure.savefig(io.BytesIO())
        plt.close("all")

    with warnings.catch_warnings():
        Lesson()
        draw("".join({c for pair in phrasebook().pairs for c in pair.target}) + "書圖 nǚ hǎo")
        with pytest.raises(UserWarning, match="Glyph"):
            draw("\U00013000")
    plt.close("all")


def test_a_name_is_drawn_as_text(translator, data):
    name, result = r"_cost $\nope{ or $5.tsv", translator.evaluate(data.pairs.test)
    plots.lines({name: ([0, 1], [0, 1])}, title=name)
    assert [text.get_text() for text in plt.gca().get_legend().texts] == [name.replace("$", r"\$")]
    plots.training_curves({name: translator.history}, name)
    plots.bleu_by_length({name: result})
    plots.gains({name: result.interval()}, title=name)
    plots.bars({name: 1}, title=name)
    plots.heat_map([[1]], [name], [name], title=name)
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO())
    plt.close("all")


def test_a_plain_list_of_losses_is_plotted():
    for losses in ([2.0, 2.0], {"mine": [torch.tensor(2.0, requires_grad=True)] * 2}):
        plots.training_curves(losses)
        (line,) = plt.gca().lines
        assert list(line.get_ydata()) == pytest.approx([2, 2])
    plt.close("all")


def test_a_lesson_takes_columns_and_shows_what_it_read(pair_file, capsys):
    assert Lesson(corpus=pair_file, columns=[2, 1]).data().source.language == "zh"
    assert "columns: 2 → 1" in capsys.readouterr().out


def test_the_map_of_a_long_sentence_fits_a_screen_and_its_labels_do_not_overlap(translator):
    pair = next(p for p in phrasebook().pairs if len(p.source.split()) >= 30)
    plots.attention_map(translator, pair.source, pair.target)
    figure = plt.gcf()
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert all(upper.y0 >= lower.y1 - 1 for upper, lower in zip(boxes, boxes[1:]))
    assert (figure.get_size_inches() < (12, 10)).all()
    plt.close("all")


def test_a_learners_own_vocabularies_go_with_their_model(data, answers):
    sides = [
        [codec.tokens(pair[i]) for pair in data.pairs.train]
        for i, codec in enumerate((data.source, data.target))
    ]
    own = [answers["Vocabulary"](sentences, 1) for sentences in sides]
    wrapped = Lesson.translator(answers["TranslationModel"](*map(len, own)), data, *own)
    assert wrapped.source.encode("tom is busy") == own[0].encode(["tom", "is", "busy"])
    assert wrapped.target.vocabulary.decode([9]) == own[1].decode([9])


def test_the_explorer_answers_and_typed_text_stays_text(translator):
    typed, _, frame, report = explore({"<mine>": translator}, "Tom is busy.").children
    (picture,) = frame.children
    assert (
        translator.translate("Tom is busy.") in report.value and bytes(picture.value)[1:4] == b"PNG"
    )
    typed.value = r"<img src=x onerror=alert(1)> $\nope{$ zebra"
    assert "<img" not in report.value and "<mine>" not in report.value and "zebra" in report.value
    assert "wrong script" not in report.value
    typed.value = "汤姆很忙。"
    assert "wrong script" in report.value
    typed.value = "a " * 5000
    assert "too long" in report.value and not picture.value
    typed.value = ""
    assert report.value == ""
