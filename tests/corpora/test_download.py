import hashlib
import io
import zipfile

import pytest

from wordbyword import WordByWordError, load_pairs, load_sentences
from wordbyword.cli import main
from wordbyword.corpora import brown, tatoeba
from wordbyword.corpora.download import CorpusUnavailable

BODY = "Hello.\t你好。\tcredit\nTea?\t茶？\tcredit\n".encode()


@pytest.fixture(autouse=True)
def pinned(monkeypatch):
    monkeypatch.setattr(tatoeba, "SHA256", hashlib.sha256(BODY).hexdigest())
    monkeypatch.setattr(brown, "COUNTS", (2, 5))


def zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("brown/ca01", text)
        archive.writestr("brown/README", "not part of the corpus")
    return content.getvalue()


def test_a_download_is_cached_and_readable_by_all(cache, serve, monkeypatch):
    refused = tatoeba.URL
    monkeypatch.setattr(tatoeba, "URL", serve(BODY))
    assert load_pairs().pairs[1][:2] == ("Tea?", "茶？")
    assert (cache / "cmn.txt").stat().st_mode & 0o044 == 0o044
    monkeypatch.setattr(tatoeba, "URL", refused)
    assert load_pairs().name == "tatoeba"


@pytest.mark.parametrize(
    "answer, cause",
    [
        (None, "ConnectionError"),
        ({"body": b"no", "status": 403}, "HTTPError"),
        ({"body": BODY[:9], "claimed": len(BODY)}, "ChunkedEncodingError"),
        ({"body": b"something else"}, "wrong checksum"),
    ],
)
def test_a_failed_download_leaves_nothing(cache, serve, monkeypatch, answer, cause):
    if answer:
        monkeypatch.setattr(tatoeba, "URL", serve(**answer))
    with pytest.raises(CorpusUnavailable, match=f"{cause}.*save it as"):
        load_pairs()
    assert list(cache.iterdir()) == []


def test_a_different_file_placed_by_hand_is_not_overwritten(cache):
    cache.mkdir()
    (cache / "cmn.txt").write_bytes(b"mine\tmine\n")
    with pytest.raises(CorpusUnavailable, match="another release"):
        load_pairs()
    assert (cache / "cmn.txt").read_bytes() == b"mine\tmine\n"


def test_brown_is_checked_by_its_counts(cache, serve, monkeypatch):
    monkeypatch.setattr(brown, "URL", serve(b"<html>"))
    with pytest.raises(CorpusUnavailable, match="not the whole"):
        load_sentences()
    monkeypatch.setattr(brown, "URL", serve(zipped("\tA/at 1/2/cd ./.\n\n\tGo/vb !/.\n")))
    assert load_sentences().sentences == [["a", "1/2", "."], ["go", "!"]]


def test_fetch_fills_a_cache_that_is_then_only_read(cache, serve, monkeypatch):
    monkeypatch.setattr(tatoeba, "URL", serve(BODY))
    monkeypatch.setattr(brown, "URL", serve(zipped("a/x b/x c/x\nd/x e/x\n")))
    assert main(["fetch"]) == 0
    before = {path: path.stat().st_ctime_ns for path in [cache, *cache.rglob("*")]}
    assert (load_pairs().name, load_sentences().name) == ("tatoeba", "brown")
    assert {path: path.stat().st_ctime_ns for path in [cache, *cache.rglob("*")]} == before


def test_only_a_lesson_falls_back(cache, monkeypatch, capsys, tmp_path):
    notes = []
    assert load_pairs(on_fallback=notes.append).name == "phrasebook"
    assert len(notes) == 1 and str(cache / "cmn.txt") in notes[0]
    assert main(["train", "--out", str(tmp_path / "run")]) == 1
    assert "--corpus phrasebook" in capsys.readouterr().err
    monkeypatch.setenv("WORDBYWORD_CORPUS", "real")
    with pytest.raises(CorpusUnavailable):
        load_sentences(on_fallback=notes.append)


def test_the_environment_can_force_the_phrasebook(cache, monkeypatch):
    monkeypatch.setenv("WORDBYWORD_CORPUS", "phrasebook")
    assert load_pairs("tatoeba").name == "phrasebook"
    with pytest.raises(WordByWordError, match="did you mean 'tatoeba'"):
        load_pairs("tatoba")
    monkeypatch.setenv("WORDBYWORD_CORPUS", "rael")
    with pytest.raises(WordByWordError, match="did you mean 'real'"):
        load_pairs()
