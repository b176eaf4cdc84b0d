"""Bring your own model, or your own loop, or go on from a run."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import wordbyword
from wordbyword import Translator, WordByWordError
from wordbyword.cli import main
from wordbyword.corpora.corpus import Pair
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.models.tuned_gru import DotAttention
from wordbyword.training.own_class import import_class

NAMED = f"{Path(__file__).parent.parent / 'inputs/own_models.py'}:Recurrent"
Recurrent = import_class(NAMED)
SHORT = {"preset": "quick", "steps": 6, "batch_tokens": 200, "device": "cpu"}
LINES = ["Tom is busy.", "I like tea and she likes coffee.", "Hello."]


def sizes(data):
    return len(data.source.vocabulary), len(data.target.vocabulary)


def config_in(folder):
    return json.loads((folder / "run.json").read_bytes())["config"]


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a_class_gets_its_own_arguments_and_the_run_records_them(data, tmp_path, cell):
    mine = wordbyword.train(data, Recurrent, out=tmp_path, cell=cell, **SHORT)
    config = config_in(tmp_path)
    assert config["arguments"] == {"cell": cell} and not {"width", "layers"} & set(config)
    with pytest.raises(WordByWordError, match="model=Recurrent"):
        wordbyword.load(tmp_path)
    again = wordbyword.load(tmp_path, "cpu", Recurrent)
    assert type(again.model.rnn).__name__ == cell.upper() and again.model.rnn.hidden_size == 12
    assert again.translate(LINES, 3) == [mine.translate(line, 3) for line in LINES]


def test_an_argument_that_cannot_be_recorded_loses_no_run(data, tmp_path):
    mine = wordbyword.train(data, Recurrent, out=tmp_path, gain=torch.tensor(3), **SHORT)
    assert config_in(tmp_path)["arguments"] is None
    again = wordbyword.load(tmp_path, "cpu", Recurrent(*sizes(data), gain=3))
    assert again.translate(LINES) == mine.translate(LINES)


class Child(DotAttention):
    def __init__(self, *sizes, **settings):
        super().__init__(*sizes, **settings)


class Grandchild(Child):
    def __init__(self, *sizes, **settings):
        super().__init__(*sizes, **settings)


class Inheriting(DotAttention):
    pass


class Requiring(DotAttention):
    def __init__(self, source_size, target_size, width):
        super().__init__(source_size, target_size, width)


@pytest.mark.parametrize(
    "kind, given, width",
    [(Grandchild, {"width": 16}, 16), (Inheriting, {}, 192), (Requiring, {}, 192)],
)
def test_the_recorded_width_is_the_real_one(data, kind, given, width):
    mine = wordbyword.train(data, kind, **SHORT | {"preset": "lesson", "steps": 1}, **given)
    assert mine.model.embedding.embedding_dim == mine.config.width == width


def test_an_instance_is_trained_in_place(data, tmp_path):
    model = Recurrent(*sizes(data), width=10)
    before = model.out.weight.clone()
    assert wordbyword.train(data, model, out=tmp_path, **SHORT).model is model
    assert not torch.equal(model.out.weight, before)
    with pytest.raises(WordByWordError, match="do not fit.*pass that as model"):
        wordbyword.load(tmp_path, model=Recurrent)
    again = wordbyword.load(tmp_path, "cpu", Recurrent(*sizes(data), width=10))
    assert torch.equal(again.model.out.weight, model.out.weight)
    with pytest.raises(WordByWordError, match="width would be ignored"):
        wordbyword.train(data, model, width=4)


def test_a_model_from_your_own_loop_translates_scores_and_saves(data, tmp_path):
    model = Recurrent(*sizes(data), gain=5)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for batch in data.loader("train", batch_tokens=3000):
        features, _, _ = model.decode(batch.target_in, model.encode(batch.source))
        optimizer.zero_grad()
        F.cross_entropy(model.project(features).mT, batch.target_out, ignore_index=0).backward()
        optimizer.step()
    mine = Translator.from_model(model, data)
    result = mine.evaluate(data.pairs.test[:9], beam=2)
    assert model.training and "no record of its training" in repr(mine)

    mine.save(tmp_path)
    assert config_in(tmp_path) == {"model": "Recurrent", "arguments": None}
    with pytest.raises(WordByWordError, match="do not fit"):  # the weights do, but gain is 1
        wordbyword.load(tmp_path, model=Recurrent)
    Translator.from_model(model, data, gain=5).save(tmp_path, overwrite=True)
    again = wordbyword.load(tmp_path, "cpu", Recurrent)
    assert again.evaluate(data.pairs.test[:9], beam=2).hypotheses == result.hypotheses
    assert again.history.steps == 0 and len(again.seen) == len(data.pairs.train)


class LayersFirst(Recurrent):
    def decode(self, tokens, state):
        features, state, _ = super().decode(tokens, state)
        return features, self.swapped(state), None


class WrongOutput(Recurrent):
    def __init__(self, source_size, target_size):
        super().__init__(source_size, target_size)
        self.out = nn.Linear(12, target_size + 1)


class SmallEmbedding(Recurrent):
    def __init__(self, source_size, target_size):
        super().__init__(source_size, 9)


class TwoResults(Recurrent):
    def decode(self, tokens, state):
        return super().decode(tokens, state)[:2]


@pytest.mark.parametrize(
    "kind, settings, message",
    [
        (LayersFirst, {}, r"decode gave a state of shape \(3, 7, 12\).*batch first"),
        (LayersFirst, {"cell": "lstm"}, r"decode gave a state\[0\] of shape"),
        (WrongOutput, {}, "size of the target vocabulary"),
        (SmallEmbedding, {}, "decode failed in a dry run.*embedding"),
        (TwoResults, {}, "three things"),
        (nn.Linear, {}, "has no encode"),
        (Recurrent, {"cel": "lstm"}, "cel='lstm'.*unexpected keyword"),
        (Recurrent, {"dropout": 0.1}, "dropout=0.1.*unexpected keyword"),
    ],
)
def test_a_slip_is_explained_before_training(data, tmp_path, kind, settings, message):
    with pytest.raises(WordByWordError, match=message):
        wordbyword.train(data, kind, out=tmp_path / "run", loss=lambda *_: 1 / 0, **settings)
    assert not (tmp_path / "run").exists()


def test_the_commands_run_a_class_only_when_it_is_named(pair_file, tmp_path, capsys):
    out, settings = str(tmp_path), ["--set", "cell=lstm", "--set", "gain=2", "--set", "steps=3"]
    assert main(["train", "--data", str(pair_file), "--out", out, "--model", NAMED, *settings]) == 0
    assert config_in(tmp_path)["arguments"] == {"cell": "lstm", "gain": 2}
    assert "own_models" not in (tmp_path / "run.json").read_text(encoding="utf-8")
    for command in (
        ["translate", out, "Hi."],
        ["evaluate", out],
        ["train", "--resume", "--out", out],
    ):
        assert main(command) == 1 and "--model FILE.py:Recurrent" in capsys.readouterr().err
        assert main([*command, "--model", NAMED]) == 0
    for named, message in [
        (f"{NAMED}s", "no nn.Module class"),
        ("absent.py:A", "file that exists"),
    ]:
        assert main(["evaluate", out, "--model", named]) == 1 and message in capsys.readouterr().err


@pytest.fixture(scope="module")
def shouting():
    """Other sentences, and a new habit to learn."""
    pairs = [Pair(p.source, p.target.replace("。", "？")) for p in phrasebook(2600).pairs[2000:]]
    return replace(phrasebook(2600), name="shouting", pairs=pairs, synthetic=False)


def test_going_on_from_a_run_keeps_what_it_knows(translator, shouting, data, tmp_path):
    before, new = translator.translate("Tom is busy."), wordbyword.prepare(shouting)
    mine = wordbyword.train(new, init=translator, out=tmp_path, **SHORT | {"steps": 20})
    assert mine.history.losses[0] < 3 and mine.translate("Tom is busy.").endswith("？")
    assert translator.translate("Tom is busy.") == before and before.endswith("。")
    again = wordbyword.load(tmp_path)
    assert again.source.vocabulary.tokens == translator.source.vocabulary.tokens
    assert len(again.seen) == len(data.pairs.train) + len(new.pairs.train)
    assert (again.config.width, again.earlier) == (64, [{"corpus": "pairs.tsv", "steps": 150}])
    assert wordbyword.resume(tmp_path, new).history.finished


def test_going_on_refuses_what_it_cannot_honour(run, shouting):
    for data, settings, message in [
        (wordbyword.prepare(shouting), {"width": 8}, "width would be ignored"),
        (wordbyword.prepare(shouting), {"model": "transformer"}, "model=attention"),
        (wordbyword.prepare(shouting, subwords=9), {}, "keeps its run's vocabularies"),
        (wordbyword.prepare(shouting.reverse()), {}, "reverse it"),
    ]:
        with pytest.raises(WordByWordError, match=message):
            wordbyword.train(data, init=run, **settings)


def test_going_on_by_command(run, pair_file, tmp_path):
    options = ["--init", run, "--data", pair_file, "--out", tmp_path, "--set", "steps=2"]
    assert main(["train", *map(str, options)]) == 0
    assert wordbyword.evaluate_run(wordbyword.load(tmp_path))["bleu"] > 10
