"""From a file to natural output, in scripts other than Chinese."""

import pytest

import wordbyword


@pytest.mark.parametrize(
    "template, language, tokeniser",
    [
        ("Я не знаю, где дом {}.", "und-Cyrl", "13a"),
        ("図書館は{}番です。", "ja", "char"),
        ("ฉันอยู่บ้านเลขที่ {} ค่ะ", "th", "char"),
    ],
)
def test_a_language_is_learned_and_written_as_it_was_read(tmp_path, template, language, tokeniser):
    rows = (f"It is number {n}.\t{template.format(n)}\n" for n in range(100, 700))
    (tmp_path / "pairs.tsv").write_text("".join(rows), encoding="utf-8")
    data = wordbyword.prepare(wordbyword.load_pairs(tmp_path / "pairs.tsv"))
    translator = wordbyword.train(data, preset="quick", width=32, steps=200, batch_tokens=500)
    result = translator.evaluate(data.pairs.test)
    exact = sum(h == r for h, r in zip(result.hypotheses, result.references))
    assert data.target.language == language and exact > len(result.references) / 2
    assert f"tok:{tokeniser}" in result.report()["bleu_signature"]
