import json
import unicodedata

import pytest
import sacrebleu

import wordbyword
from wordbyword import WordByWordError
from wordbyword.teaching.exercises.decoding_and_scoring import clipped_matches
from wordbyword.teaching.from_scratch import bleu
from wordbyword.translation.alignment import alignment_accuracy
from wordbyword.translation.scoring import Evaluation


def score(hypotheses, references, language="zh"):
    return Evaluation("mine", language, references, hypotheses, references)


@pytest.fixture(scope="module")
def result(translator, data):
    return translator.evaluate(data.pairs.test)


def test_three_ways_to_bleu_agree(result):
    wanted = sacrebleu.corpus_bleu(result.hypotheses, [result.references], tokenize="zh").score
    assert 20 < wanted < 100
    plain = bleu(result.hypotheses, result.references, clipped_matches)
    assert result.bleu == pytest.approx(wanted) == plain
    assert "tok:zh" in json.loads(json.dumps(result.report()))["bleu_signature"]


@pytest.mark.parametrize(
    "language, reference, near",
    [
        ("zh", "我昨天喝了茶。", "我昨天喝了水。"),
        ("ja", "わたしはおちゃがすきです", "わたしはみずがすきです"),
        ("th", "ฉันชอบดื่มชา", "ฉันชอบดื่มนม"),
        ("sv", "Jag tycker mycket om te.", "Jag tycker mycket om kaffe."),
    ],
)
def test_corrupting_the_last_hypothesis_lowers_the_score(language, reference, near):
    assert score([reference] * 2, [reference] * 2, language).bleu == pytest.approx(100)
    assert 60 < score([reference, near], [reference] * 2, language).bleu < 99


@pytest.mark.parametrize(
    "language, one, other",
    [
        ("en", "I don't like the dogs' \"bowls\".", "I don’t like the dogs’ “bowls”."),
        ("en", 'He said "no" to me.', "He said &quot;no&quot; to me."),
        ("vi", "Tôi rất thích uống trà.", unicodedata.normalize("NFD", "Tôi rất thích uống trà.")),
        ("zh", "他穿着这件衣服吃饭。", "他穿著這件衣服吃飯。"),
    ],
)
def test_two_spellings_of_one_sentence_score_alike(language, one, other):
    for result in (score([one], [other], language), score([other], [one], language)):
        report = result.report()
        assert [result.bleu, result.chrf, report["bleu"], report["chrf"]] == pytest.approx(
            [100] * 4
        )


def test_unequal_lists_are_refused():
    with pytest.raises(WordByWordError, match="one reference"):
        score(["茶"], ["茶", "水"])


def systems(wrong):
    """For each rate, 400 translations of which that share is wrong. The worse has all the errors
    of the better, so BLEU is a plain share, and its standard error is known."""
    references = [f"a{i} b{i} c{i} d{i}" for i in range(400)]
    return [
        score(["w x y z"] * round(400 * rate) + references[round(400 * rate) :], references, "en")
        for rate in wrong
    ]


def test_an_interval_holds_95_percent():
    value, low, high = systems([0.5])[0].interval()
    assert [low, value, high] == pytest.approx([50 - 1.96 * 2.5, 50, 50 + 1.96 * 2.5], abs=0.6)


def test_a_gain_is_resampled_in_pairs():
    better, worse = systems([0.45, 0.5])
    error = 100 * (0.05 * 0.95 / 400) ** 0.5  # unpaired, it would be over three times this
    gain = better.gain_over(worse)
    assert gain == pytest.approx((5, 5 - 1.96 * error, 5 + 1.96 * error), abs=0.4)
    with pytest.raises(WordByWordError, match="same test sentences"):
        better.gain_over(worse.subset(range(399, -1, -1)))


def test_intervals(result):
    assert result.interval().low < result.bleu < result.interval().high
    assert score(result.references, result.references).gain_over(result).low > 0
    groups = result.by_length()
    assert list(groups) == ["≤5", "6–7", "8–9", "≥10"]
    assert {len(source.split()) for source in groups["6–7"].sources} == {6, 7}


def test_attention_finds_the_alignment_only_after_training(translator, data, tiny):
    untrained = wordbyword.train(data, **tiny | {"steps": 1})
    before, after = (alignment_accuracy(t, data.pairs.test) for t in (untrained, translator))
    assert before < 0.3 and after > 0.6


def test_a_file_is_scored_without_the_training_sentences(translator, data, pair_file, tmp_path):
    report = wordbyword.evaluate_run(translator, str(pair_file))
    assert report["left_out"]["trained_on"] == len(data.pairs.train)
    assert report["pairs"] == len(data.pairs.validation) + len(data.pairs.test)

    other = tmp_path / "other.tsv"
    other.write_text(
        "".join(f"{p.target}\t{p.source}\n" for p in data.corpus.pairs), encoding="utf-8"
    )
    assert wordbyword.evaluate_run(translator, [other])["bleu"] == report["bleu"]
    other.write_text(
        "Tom is busy.\tTom är upptagen.\nI like tea.\tJag gillar te.\n", encoding="utf-8"
    )
    with pytest.raises(WordByWordError, match="this run's languages"):
        wordbyword.evaluate_run(translator, [other])


def test_a_changed_corpus_is_not_scored_silently(pair_file, tiny, tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_bytes(pair_file.read_bytes())
    data = wordbyword.prepare(
        wordbyword.load_pairs(path, reverse=True, languages="en,zh"), subwords=50
    )
    wordbyword.train(data, out=tmp_path / "run", **tiny)
    translator = wordbyword.load(tmp_path / "run")
    assert "tok:13a" in wordbyword.evaluate_run(translator)["bleu_signature"]
    path.write_bytes(pair_file.read_bytes() + "Hi.\t嗨。\n".encode())
    with pytest.raises(WordByWordError, match="has changed"):
        wordbyword.evaluate_run(translator)
