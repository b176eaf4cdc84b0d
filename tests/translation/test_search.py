from itertools import product

import pytest
import torch

from wordbyword.fast import accelerate
from wordbyword.special_tokens import EOS
from wordbyword.teaching.from_scratch import next_tokens_of, plain_beam_search
from wordbyword.text.batches import pad, shift
from wordbyword.translation.search import beam_search, best_tokens, greedy_search

SOURCES = [[5, 6, 7], [8], [9, 4]]


@pytest.mark.parametrize("size", [9, 256, 301])
@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("fast", [False, True])
def test_best_tokens_is_topk_without_the_special_tokens(size, k, fast):
    scores = torch.randn(200, size, generator=torch.Generator().manual_seed(0))
    wanted, model = scores[:, EOS:].topk(k), torch.nn.Module()
    accelerate(model, fast)
    torch.testing.assert_close(best_tokens(model, scores, k), (wanted[0], wanted[1] + EOS))


def test_width_one_is_greedy(model):
    found = beam_search(model, pad(SOURCES), 1)
    assert [hypotheses[0].ids for hypotheses in found] == greedy_search(model, pad(SOURCES))


@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_a_wide_beam_is_exhaustive_search(model, penalty):
    sentences = [list(ids) for n in range(3) for ids in product(range(4, 12), repeat=n)]
    targets = pad(sentences)
    found = beam_search(
        model, pad(SOURCES), len(sentences), penalty, limits=torch.tensor([2, 2, 2])
    )
    for source, hypotheses in zip(SOURCES, found):
        log_p = model(pad([source] * len(sentences)), shift(targets)).log_softmax(-1)
        totals = (log_p.gather(-1, targets[..., None])[..., 0] * (targets >= EOS)).sum(1).tolist()
        scores = {tuple(s): total / (len(s) + 1) ** penalty for s, total in zip(sentences, totals)}
        assert {tuple(h.ids): h.score for h in hypotheses} == pytest.approx(scores, abs=1e-4)
        assert tuple(hypotheses[0].ids) == max(scores, key=scores.get)


def test_a_batch_searches_as_its_sentences_do_alone(translator, data):
    sources = [pair.source for pair in data.pairs.test if len(pair.source) < 50][:8]
    for sentence, together in zip(sources, translator.n_best(sources, 4)):
        assert [a.text for a in together] == [a.text for a in translator.n_best([sentence], 4)[0]]
        plain, _ = plain_beam_search(next_tokens_of(translator, sentence, 4), 4)
        assert {"".join(path[:-1]) for path in plain} == {a.text for a in together}


def test_output_is_limited_by_the_source_alone(model, monkeypatch):
    project = model.project
    monkeypatch.setattr(
        model, "project", lambda x: project(x).index_fill(-1, torch.tensor(EOS), -1e4)
    )
    assert [len(ids) for ids in greedy_search(model, pad([[5], [5] * 9]))] == [22, 70]
