import csv
import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordbyword import WordByWordError, load_pairs
from wordbyword.corpora import files
from wordbyword.corpora.languages import language_by_script, parse_languages
from wordbyword.text.dataset import in_one_script

INPUTS = Path(__file__).parent.parent / "inputs"


def pairs_of(corpus):
    return [pair[:2] for pair in corpus.pairs]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "pairs.txt"

    def read(text, **options):
        path.write_bytes(text.encode(options.get("encoding", "utf-8")))
        return load_pairs(path, **options)

    return read


@pytest.mark.parametrize("path", sorted((INPUTS / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_gives_the_same_pairs(path):
    lines = (INPUTS / "same/clean.tsv").read_text(encoding="utf-8").splitlines()
    corpus = in_one_script(load_pairs(path), "simplified")
    assert pairs_of(corpus) == [tuple(line.split("\t")) for line in lines]
    assert corpus.languages == ("und-Latn", "zh")


@pytest.mark.parametrize(
    "name, cause",
    [
        ("empty.tsv", "is empty"),
        ("error-page.zip", "not a readable zip"),
        ("one-column.txt", "only one column"),
        ("absent.tsv", "No such file"),
        (".", "directory"),
    ],
)
def test_refusals_name_the_cause(name, cause):
    with pytest.raises(WordByWordError, match=cause):
        load_pairs(INPUTS / "refused" / name)


word = st.text("abéж书1'\",;.", min_size=1, max_size=5)
sentence = st.lists(word, max_size=4).map(lambda words: " ".join([*words, "ok"]))
rows = st.lists(st.tuples(sentence, sentence), min_size=3, max_size=8)


@given(rows, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_a_spreadsheet_writes_is_read_back(read, rows, delimiter, quoting):
    rows = [("Yes ok", "Ja ok"), *rows]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert pairs_of(read(text.getvalue(), encoding="utf-8")) == rows


@given(rows)
def test_unquoted_tabs_are_read_as_they_stand(read, rows):
    text = "".join(f"{source}\t{target}\tcredit\n" for source, target in rows)
    assert pairs_of(read(text, encoding="utf-8")) == rows


def test_speech_is_not_mistaken_for_quoting(read):
    assert read('"Go."\tGå.\nYes.\tJa.\n').pairs[0].source == '"Go."'
    assert len(read('"One\tEtt\nTwo"\tTvå\nThree\tTre\n').pairs) == 3
    assert read('"One\ttwo"\tEtt\nThree\tTre\n').pairs[0][:2] == ("One two", "Ett")


def test_every_row_is_accounted_for(read):
    corpus = read(
        f"en,sv\nYes,Ja\n\nNo,\nWell, yes,Tja\n{'a' * 3000},b\nOne,Ett\nTwo,Två\nSix,Sex\n"
    )
    assert [pair.line for pair in corpus.pairs] == [2, 7, 8, 9]
    reasons = [(line, reason.split()[0]) for line, reason in corpus.skipped]
    assert reasons == [(1, "header"), (3, "blank"), (4, "one"), (5, "more"), (6, "longer")]


def test_a_cell_may_span_lines(read):
    corpus = read('"One\nline",En rad\nTwo,Två\n')
    assert [pair[:3] for pair in corpus.pairs] == [("One line", "En rad", 1), ("Two", "Två", 3)]


def test_a_broken_quote_is_located(read):
    with pytest.raises(WordByWordError, match="line 3"):
        read('"Yes, sir",Ja\nNo,Nej\n"Open,Öppen\nOne,Ett\n')


def test_number_columns_are_passed_over_and_short_sentences_are_not_headers(read):
    assert pairs_of(read("1\tGo\t7\tGå\n2\tNo\t8\tNej\n")) == [("Go", "Gå"), ("No", "Nej")]
    assert len(read("English.\tEngelska.\nEnglish\tSwedish\n").pairs) == 2


def test_an_encoding_can_be_named(read):
    assert read("Tea\tЧай\n", encoding="koi8-r").pairs[0].target == "Чай"
    with pytest.raises(WordByWordError, match="as ascii"):
        load_pairs(INPUTS / "same/clean.tsv", encoding="ascii")


def test_two_line_aligned_files(tmp_path):
    paths = tmp_path / "a.en", tmp_path / "a.sv"
    paths[0].write_text("One, two\n\nThree\n")
    paths[1].write_text("Ett\nTom\nTre\n\n")
    corpus = load_pairs(paths, languages="en,sv", reverse=True)
    assert pairs_of(corpus) == [("Ett", "One, two"), ("Tre", "Three")]
    assert corpus.languages == ("sv", "en") and corpus.skipped == ((2, "one side is empty"),)
    paths[1].write_text("Ett\nTre\n")
    with pytest.raises(WordByWordError, match="3 and 2 lines"):
        load_pairs(paths)


def test_size_limits(tmp_path, monkeypatch, read):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("pairs.txt", "a\tb\n" * 1000)
    with pytest.raises(WordByWordError, match="unpacked, is over the limit"):
        load_pairs(tmp_path / "big.zip")
    with pytest.raises(WordByWordError, match="over the limit"):
        read("a\tb\n" * 1000)


def test_one_enormous_line_is_skipped(read):
    corpus = read("word " * 1_000_000 + "\tord\nYes\tJa\nNo\tNej\n")
    assert len(corpus.pairs) == 2 and corpus.skipped[0].line == 1


@pytest.mark.parametrize(
    "text, language",
    [
        ("図書館の本", "ja"),
        ("图书馆的书", "zh"),
        ("Tom在北京。", "zh"),
        ("ฉันชอบชา", "th"),
        ("Я люблю чай", "und-Cyrl"),
        ("Καλημέρα", "und"),
    ],
)
def test_language_by_script(text, language):
    assert language_by_script([text]) == language


def test_language_codes():
    assert parse_languages("ENG, zh-TW") == ("en", "zh")
    with pytest.raises(WordByWordError, match="two codes"):
        parse_languages("English,Swedish")
    with pytest.raises(WordByWordError, match="own order"):
        load_pairs(INPUTS / "same/clean.tsv", languages="zh,en", reverse=True)
