"""The language model, word vectors and pre-training."""

import numpy as np
import pytest
import torch

import wordbyword
from wordbyword import WordByWordError
from wordbyword.corpora.corpus import Sentences
from wordbyword.models.counts import count_bigrams, kneser_ney, perplexity
from wordbyword.models.tuned_gru import DotAttention
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.training.config import Config
from wordbyword.training.pretraining import pretrain_encoder
from wordbyword.training.vectors import copy_vectors, file_vectors, language_model_vectors


def test_the_gru_remembers_what_a_bigram_cannot():
    text = prepare_text(Sentences("toy", [["a", "x", "a"], ["b", "x", "b"], ["c", "x", "c"]] * 100))
    writer = wordbyword.train_language_model(text, width=16, steps=60, batch_tokens=200)
    table = kneser_ney(count_bigrams(*bigrams(text.train), len(text.vocabulary)))
    assert writer.perplexity(text.test) < 1.5 < perplexity(table, *bigrams(text.test))
    assert [writer.sample(prompt) for prompt in ("A", "b x")] == ["a x a", "b x b"]
    assert writer.likeliest("c x")["c"] > 0.9 and writer.sample("b", limit=1) == "b x"
    assert len({writer.sample(seed=seed) for seed in range(20)}) >= 3
    assert len({writer.sample(seed=seed, top_k=1) for seed in range(20)}) == 1


class Bigram(torch.nn.Embedding):
    def __init__(self, size):
        super().__init__(size, size)

    def forward(self, tokens, state=None):
        return super().forward(tokens), None


@pytest.mark.parametrize("model", ["gru", "gpt", Bigram])
def test_a_language_model_is_saved_and_loaded(english, model, run, tmp_path):
    writer = wordbyword.train_language_model(english, model, steps=5)
    writer.save(tmp_path)
    again = wordbyword.load_language_model(tmp_path, model=model)
    assert again.likeliest("tom likes") == writer.likeliest("tom likes")
    assert (again.sample("Tom", 3), again.history) == (writer.sample("Tom", 3), writer.history)
    with pytest.raises(WordByWordError, match="open it with load_language_model"):
        wordbyword.load(tmp_path)
    with pytest.raises(WordByWordError, match="holds a translator"):
        wordbyword.load_language_model(run)


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_glove_and_word2vec_text(data, tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_text(header + "Tea 9 9\ntea 1 2 \n. . . 5 6\nTom 3 4\n")
    vectors = file_vectors(path, data.source.vocabulary)
    assert {word: v.tolist() for word, v in vectors.items()} == {"tea": [1, 2], "tom": [3, 4]}
    path.write_text("tea 1 2\ntom 1\n")
    with pytest.raises(WordByWordError, match="line 2"):
        file_vectors(path, data.source.vocabulary)


@pytest.mark.parametrize("width", [3, 40])
def test_copied_vectors_keep_their_likeness_and_spare_other_words(data, width):
    vocabulary, (a, b) = data.source.vocabulary, np.random.default_rng(0).normal(size=(2, width))
    model = DotAttention(len(vocabulary), 10, width=16)
    table = model.encoder.embedding.weight
    before = table.clone()
    copy_vectors({"he": a, "she": a, "tea": b, "zzz": b}, model, vocabulary)
    he, she, tea = table[vocabulary.encode(["he", "she", "tea"]), :3]
    assert torch.allclose(he, she, atol=1e-5) and not torch.allclose(he, tea)
    assert (table != before).any(dim=1).sum() == 3


def test_pretraining_moves_the_encoder_alone(data, english):
    model = DotAttention(len(data.source.vocabulary), 10, width=16)
    before = {name: p.clone() for name, p in model.named_parameters()}
    pretrain_encoder(model, data.source, english, Config(width=16, steps=5))
    for name, p in model.named_parameters():
        assert torch.equal(p, before[name]) != name.startswith("encoder.")


def test_train_uses_its_head_starts(data, english, tiny):
    vectors = language_model_vectors(english, data.source, width=16, steps=5)
    starts = [{}, {"vectors": vectors}, {"pretrain_on": english}]
    assert len({wordbyword.train(data, **tiny, **start).history.losses[0] for start in starts}) == 3
