"""Splits for other tools, scoring their output, comparing systems, and tables."""

import csv
import json

import numpy as np
import pytest
from markdown_it import MarkdownIt

import wordbyword
from wordbyword import Table, WordByWordError
from wordbyword.cli import main
from wordbyword.translation.comparison import over_seeds
from wordbyword.translation.scoring import Evaluation, Interval

REFERENCES = [f"a{i} b{i} c{i} d{i}" for i in range(200)]


def system(wrong):
    """Its BLEU is the share of its translations that are right."""
    hypotheses = ["w x y z"] * wrong + REFERENCES[wrong:]
    return Evaluation("mine", "en", REFERENCES, hypotheses, REFERENCES)


def test_a_split_goes_out_and_an_output_comes_back(run, pair_file, data, tmp_path, capsys):
    def command(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    command("split", "--data", pair_file, "--languages", "en,zh", "--out", tmp_path)
    for part, pairs in data.pairs._asdict().items():
        sides = ((tmp_path / f"{part}.{code}").read_text("utf-8") for code in ("en", "zh"))
        assert list(zip(*map(str.splitlines, sides))) == [pair[:2] for pair in pairs]
    ours, perfect = tmp_path / "ours.txt", tmp_path / "test.zh"
    reports = [
        json.loads(command(*words, "--json"))["bleu"]
        for words in (
            ["evaluate", run],
            ["score", run, "--out", ours],
            ["score", ours, "--data", pair_file],
            ["score", perfect, "--data", pair_file],
        )
    ]
    assert reports[:3] == [reports[0]] * 3 and reports[0] < 99 < reports[3]

    table = tmp_path / "table.csv"
    command("compare", "--system", "run", run, "--system", "=perfect", perfect, "--out", table)
    first, second = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert second["system"] == "'=perfect" and second["intervals cover"] == "sentences only"
    assert float(second["gain"]) == pytest.approx(100 - float(first["BLEU"]), abs=0.02)
    worst = command("worst", run, "--most", 3).splitlines()[1:]
    different = command("differences", run, perfect, "--most", 3).splitlines()[1:]
    assert len(worst) == 3 and [r.split("\t")[:4] for r in worst] == [
        r.split("\t")[:4] for r in different
    ]
    assert worst[0].split("\t")[1] == data.pairs.test[int(worst[0].split("\t")[0]) - 1].source


def test_nothing_is_overwritten_unasked(data, tmp_path):
    (mine := tmp_path / "test.zh").write_text("mine")
    (tmp_path / "t.md").write_text("mine")
    for save in (
        lambda: wordbyword.write_split(data, tmp_path),
        lambda: system(0).save(mine),
        lambda: Table(["a"], []).save(tmp_path / "t.md"),
    ):
        with pytest.raises(WordByWordError, match="exists"):
            save()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]
    assert len(wordbyword.write_split(data, tmp_path, overwrite=True)) == 6


def test_line_n_stays_sentence_n(data, tmp_path):
    lines = [pair.target for pair in data.pairs.validation]
    lines[0], lines[-1] = "one\nline\u2028only", ""
    Evaluation("", "zh", lines, lines, lines).save(path := tmp_path / "out.txt")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b" \n")
    assert wordbyword.score(path, data, "validation").hypotheses == ["one line only", *lines[1:]]
    with pytest.raises(WordByWordError, match="lines, and the test set"):
        wordbyword.score(path, data)


def test_a_run_is_not_scored_on_what_it_has_seen_or_cannot_read(translator, data):
    leaky = wordbyword.prepare(data.corpus)
    leaky.pairs.test.append(data.pairs.train[0])
    with pytest.raises(WordByWordError, match="trained on 1 of the test"):
        wordbyword.score(translator, leaky)
    with pytest.raises(WordByWordError, match="other way round"):
        wordbyword.score(translator, wordbyword.prepare(data.corpus.reverse()))


def test_seeds_that_disagree_widen_the_interval():
    steady, unsteady = ([system(n) for n in ns] for ns in ([80, 80, 80], [60, 80, 100]))
    baseline = [system(100)] * 3
    assert over_seeds(steady, baseline) == pytest.approx(steady[0].gain_over(baseline[0]), abs=0.1)
    assert over_seeds(steady, baseline).low > 0
    value, low, high = over_seeds(unsteady, baseline)
    assert value == pytest.approx(10) and low < 0
    assert (high - low) / 2 == pytest.approx(4.30 * 10 / 3**0.5, rel=0.06)  # Student's t, 2 degrees


def test_two_equal_systems_are_seldom_told_apart():
    random, pool = np.random.default_rng(0), [system(n) for n in range(92, 109)]

    def seeds():
        return [pool[i] for i in random.binomial(16, 0.5, 3)]

    intervals = [over_seeds(seeds(), seeds()) for _ in range(200)]
    assert sum(not low <= 0 <= high for _, low, high in intervals) <= 10


def test_compare_claims_no_more_than_it_has():
    table = wordbyword.compare({"a": [system(5), system(9)], "b": [system(5), system(5)]})
    assert [row[-1] for row in table.rows] == ["sentences and seeds", "sentences only"]
    with pytest.raises(WordByWordError, match="same test sentences"):
        wordbyword.compare({"a": system(5), "b": system(5).subset(range(100))})


TEXTS = ["=1+1", " -2", "@x;=3", "a|b", "<b>*c*</b> [d](e)", r"$x^2$ \input{f} 5%&#_~", "两\n行"]


def test_a_plain_number_among_intervals_keeps_its_row_in_line():
    table = Table(["BLEU", "n"], [[Interval(2.0, 1.0, 3.0), 7], [5.0, 8]])
    rows = list(csv.reader(table.csv().splitlines()))
    assert rows[1:] == [["2.0", "1.0", "3.0", "7"], ["5.0", "", "", "8"]]


def test_text_stays_text_in_csv():
    table = Table(["=name", "gain"], [(text, Interval(-1.234, -2, 0.5)) for text in TEXTS])
    header, *rows = csv.reader(table.csv().splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    assert header == ["'=name", "gain", "gain low", "gain high"]
    assert [row[0] for row in rows[:4]] == ["'=1+1", "'-2", "'@x;=3", "a|b"]
    assert rows[-1] == ["两 行", -1.23, -2, 0.5]


def test_text_stays_text_in_markdown():
    tokens = MarkdownIt().enable("table").parse(Table(["a"], [[t] for t in TEXTS]).markdown())
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert cells[1:] == [[("text", " ".join(text.split()))] for text in TEXTS]


def test_text_stays_text_in_latex(tmp_path):
    Table(["a", "b"], [(TEXTS[5], 1.25), ("[1] <x>", 2)]).save(tmp_path / "t.tex")
    assert (tmp_path / "t.tex").read_text("utf-8").splitlines()[4:6] == [
        r"\$x\textasciicircum{}2\$ \textbackslash{}input\{f\} 5\%\&\#\_\textasciitilde{} & 1.2 \\",
        r"{[}1{]} \textless{}x\textgreater{} & 2 \\",
    ]
    with pytest.raises(WordByWordError, match="must end in"):
        Table(["a"], []).save(tmp_path / "t.xlsx")
