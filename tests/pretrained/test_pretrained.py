import copy
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

import wordbyword
from wordbyword import WordByWordError
from wordbyword.cli import main
from wordbyword.errors import ModelUnavailable
from wordbyword.fast import accelerate
from wordbyword.models.bert import Bert
from wordbyword.pretrained.gpt2 import load_gpt2
from wordbyword.pretrained.hub import DISTILGPT2, MINILM, MULTILINGUAL, fetch
from wordbyword.teaching import Lesson
from wordbyword.teaching.exercises.pretrained import word_pieces
from wordbyword.text.batches import pad
from wordbyword.training.encoder import in_word_pieces
from wordbyword.training.vectors import minilm_vectors
from wordbyword.translation.meaning import sentence_vectors
from wordbyword.translation.scoring import Evaluation

SENTENCES = ["Tom doesn't like the café's kumquats.", "Tea?"]
ENCODER = {"encoder": "minilm", "encoder_layers": 1, "steps": 4, "validations": 1}


def bert_of(translator):
    (bert,) = (module for module in translator.model.modules() if isinstance(module, Bert))
    return bert


def theirs(published):
    tokenizer_file = str(fetch(published) / "tokenizer.json")
    cut = transformers.PreTrainedTokenizerFast(tokenizer_file=tokenizer_file)
    model = transformers.BertModel.from_pretrained(fetch(published)).eval()
    return lambda text: model(torch.tensor([cut.encode(text)]), output_hidden_states=True)


@torch.no_grad()
def test_our_gpt_gives_the_logits_of_transformers(models):
    ours, tokenizer = load_gpt2()
    ids = torch.tensor([tokenizer.encode(SENTENCES[0]).ids])
    wanted = transformers.GPT2LMHeadModel.from_pretrained(fetch(DISTILGPT2)).eval()(ids).logits
    torch.testing.assert_close(ours(ids)[0], wanted, atol=2e-4, rtol=1e-5)


def test_a_frozen_encoder_reads_as_transformers_does(models, data, tiny):
    translator = wordbyword.train(data, **tiny | ENCODER | {"encoder_layers": 2})
    source, read = pad(list(map(translator.source.encode, SENTENCES))), theirs(MINILM)
    for states, sentence in zip(translator.model.encoder.embedding.read(source), SENTENCES):
        wanted = read(sentence).hidden_states[2][0, 1:]
        torch.testing.assert_close(states[: len(wanted)], wanted, atol=1e-4, rtol=1e-4)
    assert translator.unknown_words("Kumquats and 😀 25th") == ["😀"]


def test_sentence_vectors_are_the_means_of_transformers_states(models):
    read = theirs(MULTILINGUAL)
    wanted = torch.cat([read(sentence).last_hidden_state.mean(1) for sentence in SENTENCES])
    torch.testing.assert_close(sentence_vectors(SENTENCES, "cpu"), wanted, atol=1e-4, rtol=1e-4)
    attempts = ["我很喜欢茶。", "我非常爱喝茶。", "火车中午出发。", ""]
    same, alike, unlike, empty = wordbyword.similarities(
        Evaluation("", "zh", attempts, attempts, attempts[:1] * 4)
    )
    assert (same, empty) == pytest.approx((100, 0), abs=1e-3)
    assert models == "tiny" or alike > unlike + 50


def test_minilm_vectors_know_likeness(models, data):
    vectors = minilm_vectors(data.source.vocabulary)
    likeness = np.corrcoef([vectors[word] for word in ("father", "mother", "umbrella")])
    assert len(vectors) > 400 and (models == "tiny" or likeness[0, 1] > likeness[0, 2] + 0.2)


def test_the_lessons_word_pieces_are_the_librarys(models, data):
    codec = in_word_pieces(data).source
    for word in ["umbrella", "teas", "unputdownable"]:
        assert word_pieces(word, set(codec.vocabulary.tokens)) == codec.tokens(word)


@pytest.mark.parametrize(
    "more",
    [{"members": 2}, {"model": "transformer"}, {"model": "gpt"}, {"model": "classic"}],
    ids=str,
)
def test_a_run_holds_its_encoder(tiny_models, data, tiny, more, tmp_path, monkeypatch):
    trained = wordbyword.train(data, out=tmp_path, encoder_rate=1e-3, **tiny | ENCODER | more)
    monkeypatch.setenv("WORDBYWORD_MODELS", "none")
    again = wordbyword.load(tmp_path, "cpu")
    torch.testing.assert_close(bert_of(again).state_dict(), bert_of(trained).state_dict())
    assert again.n_best(["Tea 12"], 2) == trained.n_best(["Tea 12"], 2)
    assert "12" in again.translate("Tea 12")


def test_frozen_and_then_fine_tuned(tiny_models, data, tiny):
    frozen = wordbyword.train(data, **tiny | ENCODER)
    options = {"init": frozen, "steps": 2, "batch_tokens": 200, "device": "cpu"}
    tuned, still = (wordbyword.train(data, **options | o) for o in ({"encoder_rate": 1e-4}, {}))
    torch.testing.assert_close(bert_of(still).state_dict(), bert_of(frozen).state_dict())
    for name, weight in bert_of(tuned).named_parameters():
        moved = (weight - bert_of(frozen).get_parameter(name)).abs().max()
        assert moved == 0 if name == "embedding.weight" else 0 < moved < 3e-4
    assert (tuned.config.encoder, tuned.config.encoder_layers) == ("minilm", 1)


def test_remembered_states_are_the_plain_ones(tiny_models, data, tiny):
    plain = wordbyword.train(data, **tiny | ENCODER, fast=False).model.encoder.embedding.train()
    accelerate(quick := copy.deepcopy(plain))
    calls = []
    quick.bert.register_forward_hook(lambda _, inputs, __: calls.append(len(inputs[0])))
    for rows in ([[20, 21, 22], [23]], [[23], [24, 25]], [[23], [20, 21, 22]]):
        real = (source := pad(rows)) != 0
        torch.testing.assert_close(quick(source)[real], plain(source)[real], atol=1e-4, rtol=1e-4)
    assert calls == [2, 1]


def test_a_stopped_run_resumes(tiny_models, pair_file, tmp_path, monkeypatch):
    command = ["train", "--data", str(pair_file), "--out", str(tmp_path), "--encoder", "minilm"]
    for setting in [
        "width=16",
        "steps=4",
        "batch_tokens=99",
        "encoder_layers=1",
        "encoder_rate=1e-4",
    ]:
        command += ["--set", setting]
    one_validation = [1.0]  # the second fails, and so stops the run
    with monkeypatch.context() as patch:
        patch.setattr("wordbyword.training.loop.mean_loss", lambda *_: one_validation.pop())
        assert main(command) == 1
    assert len(wordbyword.load(tmp_path).history.losses) == 1
    assert main([*command, "--resume"]) == 0 and wordbyword.load(tmp_path).history.finished


def test_what_cannot_work_is_refused(tiny_models, data, tiny, english):
    for given, options, message in [
        (wordbyword.prepare(data.corpus.reverse()), ENCODER, "reads English"),
        (data, ENCODER | {"pretrain_on": english}, "head start already"),
        (data, {"encoder_rate": 1e-4}, "there is no encoder"),
    ]:
        with pytest.raises(WordByWordError, match=message):
            wordbyword.train(given, **tiny | options)


def test_fetch_reads_a_full_cache(tiny_models, monkeypatch, capsys):
    monkeypatch.setattr("wordbyword.corpora.tatoeba.tatoeba", lambda: "")
    monkeypatch.setattr("wordbyword.corpora.brown.brown", lambda: wordbyword.load_sentences())
    monkeypatch.setenv("WORDBYWORD_CORPUS", "phrasebook")
    assert main(["fetch", "--models"]) == 0 and capsys.readouterr().out.count("Apache 2.0") == 3


def test_a_lesson_says_why_it_has_no_model(tiny_models, monkeypatch, capsys):
    assert Lesson.has(MINILM)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert not Lesson.has(MINILM) and "[pretrained]" in capsys.readouterr().out
    monkeypatch.setenv("WORDBYWORD_MODELS", "real")
    with pytest.raises(ModelUnavailable):
        Lesson.has(MINILM)


@pytest.mark.parametrize("listening", [False, True])
def test_a_hub_that_refuses_gets_one_try_and_one_that_stalls_gets_three(listening, tmp_path):
    code = (
        "import huggingface_hub as hf; from wordbyword.pretrained import hub; hub.TIMEOUT = 0.2\n"
        "ask = hf.get_hf_file_metadata\n"
        "hf.get_hf_file_metadata = lambda *a, **k: print('try') or ask(*a, **k)\n"
        "hub.fetch(hub.MINILM)"
    )
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "WORDBYWORD_"))}
        env |= {"HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.getsockname()[1]}"
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "(91 MB, Apache 2.0) is not in the cache" in done.stderr
    assert done.stdout.count("try") == (3 if listening else 1) and "Retry" not in done.stderr
