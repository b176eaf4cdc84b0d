import errno
import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from torch.nn import functional as F

import wordbyword
from wordbyword import WordByWordError
from wordbyword.corpora.corpus import Corpus, Pair
from wordbyword.runs import folder as folders


@pytest.fixture
def copied(run, tmp_path):
    return Path(shutil.copytree(run, tmp_path / "copy"))


def test_a_run_records_where_it_came_from(run, pair_file):
    record = json.loads((run / "run.json").read_bytes())
    assert record["corpus"]["fingerprint"] == wordbyword.load_pairs(pair_file).fingerprint()
    assert (record["version"], record["config"]["seed"]) == (2, 0) and "torch" in record["versions"]
    assert not {"heads", "epochs"} & set(record["config"])  # they made no difference to it
    assert sorted(path.suffix for path in run.iterdir()) == [
        ".json",
        ".safetensors",
        ".safetensors",
    ]


@pytest.mark.parametrize(
    "pattern, damage, message",
    [
        ("run.json", lambda b: b[:500], "cut short"),
        ("run.json", lambda b: b.replace(b'"width": 64', b'"width": 32'), "edited"),
        ("run.json", lambda b: b.replace(b'"version": 2', b'"version": 3'), "upgrade"),
        ("run.json", lambda b: b"[]", "not written by wordbyword"),
        ("weights*", lambda b: b[:-9], "cut short"),
        ("weights*", lambda b: b[:-1] + bytes([b[-1] ^ 1]), "edited"),
    ],
)
def test_damage_is_named(copied, pattern, damage, message):
    path = next(copied.glob(pattern))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(WordByWordError, match=message):
        wordbyword.load(copied)


@pytest.mark.parametrize("files_written", [0, 1, 2])
def test_a_full_disk_leaves_the_last_save(
    copied, translator, data, tiny, monkeypatch, files_written
):
    other, room = wordbyword.train(data, **tiny), iter(range(files_written))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(WordByWordError, match="No space left"):
        other.save(copied, overwrite=True)
    assert wordbyword.load(copied).translate("Tom is busy.") == translator.translate("Tom is busy.")


def test_nothing_is_overwritten_unasked(copied, translator, data, tiny, tmp_path):
    with pytest.raises(WordByWordError, match="already holds a run"):
        translator.save(copied)
    (copied / "notes.txt").write_text("mine")
    wordbyword.train(data, out=copied, overwrite=True, **tiny)
    assert (copied / "notes.txt").read_text() == "mine" and len(list(copied.glob("weights*"))) == 1

    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/run.json").write_text("theirs")
    with pytest.raises(WordByWordError, match="not a run"):
        translator.save(tmp_path / "theirs", overwrite=True)
    with pytest.raises(WordByWordError, match="cannot save"):  # before a step is taken
        wordbyword.train(data, out=copied / "notes.txt/run", loss=lambda *_: 1 / 0, **tiny)


def loss_that(act, at_step):
    steps = iter(range(1, 10_000))

    def loss(logits, targets):
        if next(steps) == at_step:
            act()
        return F.cross_entropy(logits.mT, targets, ignore_index=0)

    return loss


def interrupt():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("step", [1, 8])  # before the first validation, and after it
@pytest.mark.parametrize("end", [interrupt, lambda: 1 / 0], ids=["Ctrl-C", "killed"])
def test_a_run_stands_until_its_replacement_is_finished(copied, data, tiny, step, end):
    before = (copied / "run.json").read_bytes()
    with suppress(ZeroDivisionError):
        wordbyword.train(data, out=copied, overwrite=True, loss=loss_that(end, step), **tiny)
    assert (copied / "run.json").read_bytes() == before
    assert wordbyword.load(copied).config.width == 64
    resumed = wordbyword.resume(copied, data, loss=loss_that(end, None))
    assert resumed.history.finished and wordbyword.load(copied).config.width == 16
    assert len(list(copied.iterdir())) == 3


def test_a_second_writer_is_refused_at_once(data, tiny, translator, tmp_path):
    refused = []

    def intrude():
        for write in (
            lambda: wordbyword.train(data, out=tmp_path, overwrite=True, **tiny),
            lambda: wordbyword.resume(tmp_path, data),
            lambda: translator.save(tmp_path, overwrite=True),
        ):
            with pytest.raises(WordByWordError, match="another training") as caught:
                write()
            refused.append(caught)

    wordbyword.train(data, out=tmp_path, loss=loss_that(intrude, 2), **tiny)
    assert len(refused) == 3 and wordbyword.load(tmp_path).history.finished


def test_a_save_in_the_middle_of_loading_is_not_damage(copied, data, tiny, monkeypatch):
    waiting, read = [wordbyword.train(data, **tiny)], folders._read_tensors

    def save_then_read(*arguments):
        if waiting:
            waiting.pop().save(copied, overwrite=True)
        return read(*arguments)

    monkeypatch.setattr(folders, "_read_tensors", save_then_read)
    assert wordbyword.load(copied).config.width == 16


def test_a_tied_weight_is_stored_once_and_is_tied_again(run):
    assert "output.weight" not in folders.read_folder(run)[1]["weights"]
    model = wordbyword.load(run).model
    assert model.output.weight is model.embedding.weight


def test_the_order_of_a_rare_sentence_is_not_recorded(data, tiny, tmp_path):
    def recorded(words):
        pairs = [Pair(p.source, p.source) for p in data.corpus.pairs]
        corpus = Corpus("mine", [*pairs, Pair(pairs[0].source, f"So {words}")], ("en", "en"))
        trained = wordbyword.train(wordbyword.prepare(corpus), **tiny | {"steps": 1})
        trained.save(tmp_path, overwrite=True)
        return json.dumps(json.loads((tmp_path / "run.json").read_bytes())["target"])

    assert "Zed" in recorded("Zed owes Quill money") == recorded("money Quill owes Zed")


@pytest.mark.parametrize("stopped_at", [3, None])
def test_a_moved_corpus_is_named_once_and_without_its_options(data, tiny, tmp_path, stopped_at):
    path, moved, out = tmp_path / "a.tsv", tmp_path / "b.tsv", tmp_path / "run"
    rows = (f"{p.source[::-1]}\t{p.source}\t{p.target}\n" for p in data.corpus.pairs)
    path.write_text("".join(rows), encoding="utf-16-le")
    corpus = wordbyword.load_pairs(
        path, columns="2,3", languages="en,zh", reverse=True, encoding="utf-16-le"
    )
    loss = loss_that(interrupt, stopped_at)
    wordbyword.train(wordbyword.prepare(corpus, subwords=30), out=out, loss=loss, **tiny)
    path.rename(moved)
    with pytest.raises(WordByWordError, match="no longer at .*a.tsv.*--data"):
        wordbyword.evaluate_run(wordbyword.load(out))
    with pytest.raises(WordByWordError, match="other data"):
        wordbyword.resume(out, data, loss=loss)
    assert wordbyword.resume(out, moved, loss=loss).history.finished
    assert wordbyword.evaluate_run(wordbyword.load(out))["pairs"] > 50


def test_other_training_pairs_are_not_lost_by_init_or_resume(data, tiny, tmp_path, monkeypatch):
    few = data.with_training(data.pairs.train[:50])
    first = wordbyword.train(few, **tiny)
    assert len(wordbyword.train(few, init=first, steps=1, device="cpu").seen) == 50
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("wordbyword.training.loop.mean_loss", lambda *_: 1 / 0)
        wordbyword.train(few, out=tmp_path, **tiny)
    with pytest.raises(WordByWordError, match="other training pairs"):
        wordbyword.resume(tmp_path, data)
    assert wordbyword.resume(tmp_path, few, device="cpu").history.losses == first.history.losses
