import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordbyword import WordByWordError, load_pairs
from wordbyword.corpora.files import damage_named
from wordbyword.corpora.languages import parse_languages
from wordbyword.corpora.limits import LIMITS
from wordbyword.corpora.scripts import language_by_script
from wordbyword.text.dataset import in_one_script

INPUTS = Path(__file__).parent.parent / "inputs"
SHAPES = INPUTS / "shapes"
GERMAN = [
    tuple(line.split("\t")) for line in (SHAPES / "expected.tsv").read_text("utf-8").splitlines()
]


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
        ("damaged-1.zip", r"is damaged.*\((Overlapped entries|it ends too soon\))"),  # by Python
        ("damaged-2.zip", "is damaged"),
        ("damaged-3.zip", "is damaged"),
        ("../shapes/seg.en.xml", "is XML"),
        ("absent.tsv", "No such file"),
        (".", "directory"),
    ],
)
def test_refusals_name_the_cause(name, cause):
    with pytest.raises(WordByWordError, match=cause):
        load_pairs(INPUTS / "refused" / name)


@pytest.mark.parametrize(
    "names",
    [[p.name] for p in sorted(SHAPES.iterdir()) if not {".en", ".de"} & set(p.suffixes)]
    + [["pairs.en.gz", "pairs.de.gz"], ["stray-cr.en", "stray-cr.de"]],
    ids=lambda names: names[0],
)
def test_every_shape_gives_the_same_pairs(names):
    assert pairs_of(load_pairs([SHAPES / name for name in names])) == GERMAN


@pytest.mark.parametrize(
    "header, row",
    [
        ("Kiingereza\tKijerumani", "{en}\t{de}"),
        ("target\tsource", "{de}\t{en}"),
        ("source\tenglish\tgerman", "A talk about {de}\t{en}\t{de}"),
        ("instruction\tinput\toutput", "Say {de} again.\t{en}\t{de}"),
        ("front\tnotes\tback", "{en}\t{de} {en}\t{de}"),
        ("id\ten\tde", "{word}\t{en}\t{de}"),
        ("en\tid\tnote", "{en}\t{de}\t{en} {de}"),
        ("", "Translate this sentence into German.\t{en}\t{de}"),
        ("", "https://example.org/{n}\t{n}\t{en}\t2026-01-0{n}T\t{de}"),
        ("", "Credit and licence: sentence {n} by {word}\t{en}\t{de}"),
        ("", "{en}|||{de}|||0-0 1-1"),
        ("", '"{en}", "{de}"'),
        ("", "{en}; {de}"),
        ("", '{{"n": {n}, "src": "{en}", "tgt": "{de}", "meta": {{"by": "{en}"}}}}'),
        ("", '["{en}", "{de}"]'),
    ],
)
def test_columns_are_chosen_by_header_and_content(read, header, row):
    rows = [row.format(en=e, de=d, n=n, word="abcdefghijkl"[n:]) for n, (e, d) in enumerate(GERMAN)]
    assert pairs_of(read("\n".join([header, *rows]).strip())) == GERMAN


def test_ambiguous_columns_are_listed_and_can_be_named(read):
    text = "en\tde\tfr\n" + "".join(f"{en}\t{de}\t{en[::-1]}\n" for en, de in GERMAN)
    with pytest.raises(WordByWordError, match=r"3 columns of sentences.*--columns.*3 \(fr\): "):
        read(text)
    for columns in ("DE, en", "2,1", [2, "en"]):
        corpus = read(text, columns=columns, reverse=True)
        assert pairs_of(corpus) == GERMAN and corpus.languages == ("en", "de")
    assert corpus.reading()["columns"] == "1 (en) → 2 (de)"
    for columns in ("en,en", "0,1", "1,4", "en", "en,sv", "1,2,3"):
        with pytest.raises(WordByWordError, match="does not name two"):
            read(text, columns=columns)
    with pytest.raises(WordByWordError, match="1 column of sentences"):
        read("".join(f"{['good', 'bad'][n % 2]}\t{en}\n" for n, (en, _) in enumerate(GERMAN)))


def test_a_list_of_words_loses_none_to_a_header(read):
    words = [(en.split()[1], de.split()[1]) for en, de in GERMAN]
    assert pairs_of(read("".join(f"{en}\t{de}\n" for en, de in words))) == words


def test_other_arrangements_of_json(read):
    records = [{"en": en, "de": de} for en, de in GERMAN]
    columns = dict(zip(("en", "de"), zip(*GERMAN)))
    for value in (records, {"version": 1, "data": records}, columns, GERMAN):
        assert pairs_of(read(json.dumps(value, indent=1))) == GERMAN
    assert pairs_of(read(json.dumps([{"de": "Ja."}, *records]))) == GERMAN


def test_tmx_puts_its_source_first_and_drops_inline_markup(read):
    unit = '<tu><tuv xml:lang="de-DE"><seg>Grün</seg></tuv>'
    unit += '<tuv xml:lang="en-GB"><seg>{}</seg></tuv></tu>'
    marked = unit.format("<bpt>&lt;b&gt;</bpt>Very <hi>green</hi><ept>&lt;/b&gt;</ept>!")
    text = f'<?xml version="1.0" encoding="UTF-16"?><tmx><header srclang="en-GB"/>{marked}</tmx>'
    corpus = read(text, encoding="utf-16")
    assert pairs_of(corpus) == [("Very green!", "Grün")] and corpus.languages == ("en", "de")


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.csv", b"%PDF-1.4\n\xe2\xe3,a,b", "pdf"),
        ("a.parquet", b"PAR1\x15\x04\x00\x01", "parquet"),
        ("a.csv", b"<!DOCTYPE html>\n<p>a,b</p>\n<p>c,d</p>", "is HTML"),
        ("a.txt", b"<pairs>\n<p>a,b</p>\n<p>c,d</p>\n<p>e,f</p></pairs>", "is XML"),
        ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\nYes,no", "subtitles"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "old Excel"),
        ("a.jsonl", b'{"a": "b", "c": "d"}\n{"a": "b", "c"', "JSON.*line 2"),
        ("a.jsonl", b'// mine\n{"a": "b","c": "d"}\n{"a": "e","c": "f"}', "JSON.*line 1"),
        ("a.tmx", b"<tmx><body><tu>", "not valid TMX"),
        ("a.xlsx", b"PK\x03\x04", "damaged"),
        ("a.gz", gzip.compress(b"a\tb\n" * 99, mtime=0)[:-12], "damaged"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WordByWordError, match=cause):
        load_pairs(tmp_path / name)


def test_damage_that_comes_without_a_message_is_still_named():
    cause = r"is damaged.*\(it ends too soon\)"
    with pytest.raises(WordByWordError, match=cause), damage_named("a.zip", "zip"):
        raise EOFError


def test_sentences_may_begin_with_brackets_and_tags(read):
    for first in ("[Music] Hello.", "<b>Hello</b>", "{name} left.", '["Go"] he said.'):
        assert read(f"{first}\tHej.\nYes.\tJa.\n").pairs[0].source == first


def test_no_sheet_of_a_workbook_is_passed_over(tmp_path):
    workbook = openpyxl.load_workbook(SHAPES / "workbook.xlsx")
    workbook.create_sheet("More").append(GERMAN[0])
    workbook.save(tmp_path / "two.xlsx")
    with pytest.raises(WordByWordError, match="2 sheets.*More"):
        load_pairs(tmp_path / "two.xlsx")


def test_a_carriage_return_ends_a_row_only_between_rows(read):
    wanted = [("Go home", "Gå hem"), ("Yes", "Ja"), ("No", "Nej"), ("Tea", "Te")]
    assert pairs_of(read("Go\rhome\tGå hem\nYes\tJa\rNo\tNej\r\r\nTea\tTe\n")) == wanted
    assert pairs_of(read("Go\nhome\tGå hem\rYes\tJa\rNo\tNej\rTea\tTe\r")) == wanted


@pytest.mark.parametrize(
    "name, encoding",
    [("excel-french-expected.tsv", "cp1252"), ("turkish-dotted-i.tsv", "cp1254")]
    + [(f"valid-utf8-{name}.tsv", "utf-8") for name in ("euro", "german")],
)
@pytest.mark.parametrize("copies", [1, 500])
def test_encodings_are_detected(tmp_path, name, encoding, copies):
    text = (INPUTS / "text" / name).read_text("utf-8") * copies
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert pairs_of(load_pairs(tmp_path / name)) == [
        tuple(line.split("\t")) for line in text.splitlines()
    ]


def test_utf_8_is_seen_after_any_amount_of_ascii(read):
    assert read("Yes, it is.\tJa, det.\n" * 20_000 + "Go.\tGå.\n").pairs[-1].target == "Gå."


def test_excels_french_csv():
    saved, wanted = (INPUTS / f"text/excel-french-{n}" for n in ("cp1252.csv", "expected.tsv"))
    assert load_pairs(saved).pairs == load_pairs(wanted).pairs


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
    monkeypatch.setitem(LIMITS, "bytes", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("pairs.txt", "a\tb\n" * 1000)
    with pytest.raises(WordByWordError, match="unpacked, is over the limit"):
        load_pairs(tmp_path / "big.zip")
    with pytest.raises(WordByWordError, match="over the limit"):
        read("a\tb\n" * 1000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"a\tb\n" * 1000))
    with pytest.raises(WordByWordError, match="unpacked, is over the limit"):
        load_pairs(tmp_path / "big.gz")


@pytest.mark.parametrize("unit", ["rows", "cells", "characters"])
@pytest.mark.parametrize(
    "name", ["expected.tsv", "translation.jsonl", "memory.tmx", "workbook.xlsx"]
)
def test_every_format_has_every_limit(monkeypatch, unit, name):
    monkeypatch.setitem(LIMITS, unit, 5)
    with pytest.raises(WordByWordError, match=f"over the limit of 5 {unit}"):
        load_pairs(SHAPES / name)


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


def test_a_side_of_unknown_language_is_named_by_its_column(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text(
        "The kettle is hot.\tVattenkokaren är varm.\nWe are here.\tVi är här.\n", "utf-8"
    )
    assert repr(load_pairs(path, reverse=True)).endswith("column 2 → column 1")
    assert repr(load_pairs(path, languages="en,sv", reverse=True)).endswith("sv → en")


@pytest.mark.parametrize("header", ["en\tparaphrase\tde", "source\tparaphrase\ttarget"])
def test_named_columns_come_before_a_third_of_sentences(tmp_path, header):
    rows = [f"{n} is a number.\t{n} is one of the numbers.\t{n} ist eine Zahl." for n in range(200)]
    (path := tmp_path / "three.tsv").write_text("\n".join([header, *rows]))
    assert load_pairs(path).pairs[7][:2] == ("7 is a number.", "7 ist eine Zahl.")
