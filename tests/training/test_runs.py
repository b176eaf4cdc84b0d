import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import torch

import wordbyword
from wordbyword import WordByWordError
from wordbyword.training import runs


@pytest.fixture
def copied(run, tmp_path):
    return Path(shutil.copytree(run, tmp_path / "copy"))


def test_a_run_records_where_it_came_from(run, pair_file):
    record = json.loads((run / "run.json").read_bytes())
    assert record["corpus"]["fingerprint"] == wordbyword.load_pairs(pair_file).fingerprint()
    assert (record["version"], record["config"]["seed"]) == (1, 0) and "torch" in record["versions"]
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
        ("run.json", lambda b: b.replace(b'"version": 1', b'"version": 2'), "upgrade"),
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


@pytest.mark.parametrize("name", ["encoder-decoder", "dot", "additive", "transformer", "ensemble"])
def test_format_version_1_keeps_its_meaning(name):
    """Each folder is a run of version 1 with random weights, and the logits that it gave."""
    folder = Path(__file__).parent.parent / "inputs/version-1" / name
    expected = json.loads((folder / "expected.json").read_bytes())
    translator = wordbyword.load(folder, "cpu")
    assert translator.source.encode(expected["source"]) == expected["source_ids"]
    assert translator.target.decode(expected["target_ids"]) == expected["target"]
    ids = torch.tensor([expected["source_ids"]]), torch.tensor([expected["target_ids"]])
    logits = translator.model(*ids)[0, -1]
    torch.testing.assert_close(logits, torch.tensor(expected["logits"]), atol=1e-4, rtol=1e-4)
    assert runs.read_record(folder)["version"] == 1
