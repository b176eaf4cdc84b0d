import hashlib
import io
import os
import zipfile

import pytest

from wordbyword import WordByWordError, load_pairs, load_sentences
from wordbyword.cli import main
from wordbyword.corpora import brown, download, tatoeba
from wordbyword.corpora.download import CorpusUnavailable
from wordbyword.teaching import Lesson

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


def test_a_download_is_cached(cache, serve, monkeypatch):
    refused = tatoeba.URL
    monkeypatch.setattr(tatoeba, "URL", serve(BODY))
    assert load_pairs().pairs[1][:2] == ("Tea?", "茶？")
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


@pytest.mark.parametrize("first", [[None], [503, None], [429, 500]])
def test_a_stall_or_a_busy_server_is_tried_again(cache, serve, monkeypatch, first):
    monkeypatch.setattr(download, "SILENCE", 0.5)
    monkeypatch.setattr(tatoeba, "URL", serve(BODY, first=first))
    assert load_pairs().name == "tatoeba" and len(serve.asked) > len(first)


def test_what_will_not_pass_is_tried_once(cache, serve, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", (tries := []).append)
    for address in (tatoeba.URL, serve(b"", status=404)):
        monkeypatch.setattr(tatoeba, "URL", address)
        with pytest.raises(CorpusUnavailable):
            load_pairs()
    assert len(tries) == 2


def test_a_mirror_is_a_served_copy_of_a_cache(cache, serve, monkeypatch):
    monkeypatch.setenv("WORDBYWORD_MIRROR", serve(zipped("a/x b/x c/x\nd/x e/x\n")) + "/")
    assert load_sentences().name == "brown"
    with pytest.raises(CorpusUnavailable, match="wrong checksum"):
        load_pairs()
    assert serve.asked == ["/file/corpora/brown.zip", "/file/cmn.txt"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_shared_cache_is_readable_whatever_the_umask(cache, serve, monkeypatch):
    monkeypatch.setattr(tatoeba, "URL", serve(BODY))
    monkeypatch.setattr(brown, "URL", serve(zipped("a/x b/x c/x\nd/x e/x\n")))
    before = os.umask(0o077)
    try:
        assert main(["fetch"]) == 0
    finally:
        assert os.umask(before) == 0o077
    modes = [path.stat().st_mode & 0o777 for path in sorted([cache, *cache.rglob("*")])]
    assert modes == [0o755, 0o644, 0o755, 0o644]


def test_a_lesson_says_why_it_is_on_the_phrasebook(cache, serve, monkeypatch, capsys):
    monkeypatch.setattr(tatoeba, "URL", address := serve(b"", status=503))
    assert Lesson().data().corpus.synthetic and len(serve.asked) == 3
    said = capsys.readouterr().out
    assert f"Download {address} and save it as" in said and "runs on the phrasebook" in said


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
