import math
from dataclasses import replace

import pytest
import torch

import wordbyword
from wordbyword.models.judges import log_probability, mirrored
from wordbyword.text.batches import Batches, pad
from wordbyword.training.loop import mean_loss
from wordbyword.translation.reranking import reranked
from wordbyword.translation.search import Hypothesis, beam_search

SENTENCES = ["Tom bought a red hat yesterday.", "I like tea."]


@pytest.fixture(scope="module")
def judged(data, tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("judged")
    return wordbyword.train(data, judging=5, out=out, **tiny), out


def test_mirroring_leaves_the_end_and_the_padding():
    assert torch.equal(mirrored(pad([[4, 5, 6], [7], []])), pad([[6, 5, 4], [7], []]))


def test_a_judge_gives_the_log_probability_that_the_search_gives(model):
    source = pad([[5, 6, 7]])
    (found,) = beam_search(model, source, 3, limits=torch.tensor([4]))
    scores = log_probability(model, source.expand(3, -1), pad([one.ids for one in found]))
    assert scores.tolist() == pytest.approx([one.log_probability for one in found], abs=1e-4)


def test_each_judge_has_learned_its_own_direction(judged, data):
    def loss(judge, turn):
        return mean_loss(judge, Batches([turn(*pair) for pair in data.validation], 1000))

    right_to_left, back = judged[0].judges.children()
    assert loss(right_to_left, lambda s, t: (s, t[::-1])) < loss(right_to_left, lambda *p: p) - 1
    assert loss(back, lambda s, t: (t, s)) < math.log(len(data.source.vocabulary)) - 1.5


def test_judges_prefer_the_whole_translation_to_one_with_its_beginning_lost(judged, data):
    sources, targets = zip(*data.validation[:40])
    found = [[Hypothesis(ids[3:], -1, -1), Hypothesis(ids, -1, -1)] for ids in targets]
    best = [beam[0].ids for beam in reranked(judged[0].judges, list(sources), found, 1)]
    assert sum(map(list.__eq__, best, targets)) > 30


def test_they_reorder_a_beam_change_nothing_else_and_are_saved(judged):
    translator, out = judged
    alone = replace(translator, judges=None)
    assert translator.translate(SENTENCES) == alone.translate(SENTENCES)
    beams = translator.n_best(SENTENCES)
    for ours, theirs in zip(beams, alone.n_best(SENTENCES), strict=True):
        assert sorted(one[:2] for one in ours) == sorted(one[:2] for one in theirs)
        assert ours != theirs and ours == sorted(ours, key=lambda one: -one.score)
    assert translator.translate(SENTENCES, beam=5) == [beam[0].text for beam in beams]
    assert wordbyword.load(out, "cpu").n_best(SENTENCES) == beams


def test_a_run_that_goes_on_with_other_data_leaves_them_behind(judged, data):
    later = wordbyword.train(data, init=judged[1], preset="best", steps=1, progress=False)
    assert later.judges is None and later.config.judging == 0
