"""Each folder in inputs/version-1 is a run that 0.1.0 wrote, beside what 0.1.0 computed from it."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from torch import nn

import wordbyword
from wordbyword.models.tuned_gru import DotAttention
from wordbyword.runs import version_1
from wordbyword.runs.folder import read_folder

INPUTS = Path(__file__).parent.parent / "inputs/version-1"


def expected_of(name):
    return json.loads((INPUTS / name / "expected.json").read_bytes())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The runs recorded their corpus as ~/pairs.tsv."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    shutil.copy(INPUTS / "pairs.tsv", tmp_path)
    return tmp_path


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("name", ["encoder-decoder", "dot", "additive", "transformer", "ensemble"])
def test_a_run_keeps_its_meaning_and_keeps_it_when_saved_again(name, fast, tmp_path):
    expected, old = expected_of(name), wordbyword.load(INPUTS / name, "cpu", fast=fast)
    old.save(tmp_path)
    assert [read_folder(folder)[0]["version"] for folder in (INPUTS / name, tmp_path)] == [1, 2]
    for translator in (old, wordbyword.load(tmp_path, "cpu", fast=fast)):
        assert translator.source.encode(expected["source"]) == expected["source_ids"]
        assert translator.target.decode(expected["target_ids"]) == expected["target"]
        ids = torch.tensor([expected["source_ids"]]), torch.tensor([expected["target_ids"]])
        logits = translator.model(*ids)[0, -1]
        torch.testing.assert_close(logits, torch.tensor(expected["logits"]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["unfinished", "unfinished-ensemble", "unfinished-transformer"])
def test_an_unfinished_run_resumes_and_is_scored_on_its_own_split(name, home):
    expected, folder = expected_of(name), shutil.copytree(INPUTS / name, home / "run")
    losses = wordbyword.resume(folder, device="cpu").history.losses
    # Muon moved a Transformer's keys and values as one matrix, and now moves them as two.
    assert losses[0] == pytest.approx(expected["losses"][0], abs=1e-4)
    assert losses == pytest.approx(expected["losses"], abs=0.02 if "transformer" in name else 1e-3)
    again = wordbyword.load(folder, "cpu")
    assert again.history.finished
    assert wordbyword.evaluate_run(again)["pairs"] == expected["test_pairs"]


def test_its_corpus_may_move(home):
    folder = shutil.copytree(INPUTS / "unfinished", home / "run")
    moved = (home / "pairs.tsv").rename(home / "moved.tsv")
    assert wordbyword.resume(folder, moved, device="cpu").history.finished
    report = wordbyword.evaluate_run(wordbyword.load(folder))
    assert report["pairs"] == expected_of("unfinished")["test_pairs"]


@pytest.mark.parametrize("name", ["unfinished-ensemble", "unfinished-transformer"])
def test_the_optimisers_state_follows_its_weight(name):
    record, tensors = read_folder(INPUTS / name)
    tensors["checkpoint"] |= {f"{key}.mean": 2 * w for key, w in tensors["weights"].items()}
    model = wordbyword.load(INPUTS / name, "cpu").model
    checkpoint = version_1.migrated_tensors(tensors, model, record["config"]["heads"])["checkpoint"]
    for key, weight in model.named_parameters():
        assert torch.equal(checkpoint[f"optimizer.{key}.exp_avg"], 2 * weight)


def test_a_class_of_ones_own_gets_the_settings_that_it_named():
    class Passing(DotAttention):
        def __init__(self, *sizes, **settings):
            super().__init__(*sizes, **settings)

    class Narrow(nn.Module):
        def __init__(self, source_size, target_size, width=99):
            super().__init__()
            self.inner = nn.ModuleDict({"rnn": nn.GRU(width, width)})

    assert wordbyword.load(INPUTS / "dot", "cpu", Passing).model.embedding.embedding_dim == 4
    config = version_1.migrated_record(read_folder(INPUTS / "dot")[0], Narrow)["config"]
    assert config["width"] == 4 and not {"layers", "heads"} & set(config)
    weights = (model := Narrow(0, 0)).state_dict()
    assert version_1.migrated_tensors({"weights": weights}, model, 4)["weights"].keys() == set(
        weights
    )


@pytest.mark.parametrize(
    "texts, pairs",
    [
        (['n,en,de\n1,"Hi, you",Hallo\n2,Go,Geh\n'], [("Hi, you", "Hallo"), ("Go", "Geh")]),
        (["target\tsource\na7\tGo\tGeh\n"], [("a7", "Go")]),
        (["Hi\rGo\n", "Hallo\nGeh\n"], [("Hi", "Hallo"), ("Go", "Geh")]),
    ],
)  # fmt: skip
def test_files_are_read_as_they_were(tmp_path, texts, pairs):
    files = [tmp_path / f"{i}.txt" for i in range(len(texts))]
    for file, text in zip(files, texts):
        file.write_bytes(text.encode())
    assert [pair[:2] for pair in version_1.read_pairs(files, "utf_8").pairs] == pairs
