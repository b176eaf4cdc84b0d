import pytest

import wordbyword
from wordbyword.teaching.number_probes import number_probes
from wordbyword.text.numbers import STAND_INS, share_kept
from wordbyword.training.build import MODELS
from wordbyword.training.config import PRESETS

PROBES = number_probes(1)


@pytest.mark.parametrize("beam", [1, 3])
def test_numbers_are_kept_and_no_stand_in_is_shown(translator, beam):
    written = translator.translate([*PROBES, "Tom is busy."], beam)
    assert share_kept(PROBES, written[:-1]) >= 0.9 and not set(STAND_INS) & set("".join(written))


@pytest.mark.parametrize(
    "settings", [{"preset": p} for p in PRESETS] + [{"model": m} for m in MODELS], ids=str
)
def test_even_an_untrained_model_keeps_them(data, tiny, settings):
    translator = wordbyword.train(data, **tiny | {"steps": 1} | settings)
    lines = ["7 or 1,250", "Tom"]
    for found in translator.n_best(lines, 2)[0]:
        assert found.text.count("1,250") == 1 and "7" in found.text
    assert not set(STAND_INS) & set("".join(translator.translate(lines)))


def test_subwords_keep_them_beside_an_unknown_character(data, tiny):
    translator = wordbyword.train(wordbyword.prepare(data.corpus, subwords=50), **tiny)
    assert "1,250" in translator.translate("Tom paid €1,250.")


def test_a_trained_model_puts_them_in_their_place(translator):
    sentence = "Tom bought 37 apples at the market. Tom bought 1,250 apples at the market."
    first, second, _ = translator.translate(sentence).split("。")
    assert "了37个" in first and "了1,250个" in second
    source, target, _ = translator.attention("Tom bought 37 apples.", "汤姆买了37个苹果。")
    assert source[2] == target[4] == "37"


def test_it_can_be_turned_off_and_is_recorded(data, tiny, translator, tmp_path):
    wordbyword.train(data, keep_numbers=False, out=tmp_path, **tiny)
    plain = wordbyword.load(tmp_path)
    assert translator.config.keep_numbers is True and plain.config.keep_numbers is False
    assert plain.unknown_words("Tom 42") == ["4", "2"] and not translator.unknown_words("Tom 42")


def test_too_many_numbers_are_reported(translator, caplog):
    translator.translate("1 and 2 and 3 and 4 and 5 and 6")
    assert "numbers" not in caplog.text
    translator.translate("1 and 2 and 3 and 4 and 5 and 6 and 7")
    assert "only the first 6 numbers" in caplog.text


def test_a_run_from_before_the_stand_ins_goes_on_without_them(root, tiny):
    inputs = root / "tests/inputs/version-1"
    data = wordbyword.prepare(wordbyword.load_pairs(inputs / "pairs.tsv"))
    options = {"init": inputs / "unfinished", "steps": 1, "device": "cpu"}
    assert not wordbyword.train(data, **options).config.keep_numbers
    with pytest.raises(wordbyword.WordByWordError, match="needs stand-ins"):
        wordbyword.train(data, keep_numbers=True, **options)
