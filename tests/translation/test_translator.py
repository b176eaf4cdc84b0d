import pytest

from wordbyword import WordByWordError

FIRST, SECOND = "Tom is busy.", "I like tea."


@pytest.mark.parametrize("beam", [1, 3])
def test_a_line_is_translated_sentence_by_sentence(translator, beam):
    first, second = translator.translate([FIRST, SECOND], beam)
    lines = [f"{FIRST} {SECOND}", "", f"{SECOND} " * 200]
    assert translator.translate(lines, beam) == [first + second, "", second * 200]
    with pytest.raises(WordByWordError, match="too long"):
        translator.translate(f"{SECOND} " * 1000)


def test_alternatives_and_attention_cover_the_whole_line(translator):
    first, second, both = translator.n_best([FIRST, SECOND, f"{FIRST} {SECOND}"], 3)
    joined = {a.text + b.text: (a.score + b.score) / 2 for a in first for b in second}
    assert [one.text for one in both] == sorted(joined, key=joined.get, reverse=True)[:3]
    assert both[0].log_probability == pytest.approx(first[0][1] + second[0][1], abs=1e-4)
    source, target, weights = translator.attention(f"{FIRST} {SECOND}")
    assert "".join(target).replace("</s>", "") == translator.translate(f"{FIRST} {SECOND}")
    assert weights.shape == (len(target), len(source)) and weights[0, 5:].sum() == 0


@pytest.mark.parametrize("beam", [1, 3])
def test_endless_output_and_the_wrong_script_are_reported(translator, monkeypatch, caplog, beam):
    translator.translate([FIRST, "Tom likes 茶 and tea.", "42"], beam)
    assert "wrong script" not in caplog.text
    caplog.clear()
    translator.translate([FIRST, "Я люблю чай."], beam)
    assert "wrong script: Cyrillic, where this run reads Latin (in 1 of 2" in caplog.text
    assert translator.search([translator.read(FIRST)], beam)[0].warnings == []
    project = translator.model.project
    never_ending = lambda x: project(x).index_fill(-1, x.new_tensor(3).long(), -1e4)  # noqa: E731
    monkeypatch.setattr(translator.model, "project", never_ending)
    translator.translate(FIRST, beam)
    assert "ended by the length limit" in caplog.text
