"""A run that was trained on the phrasebook's first edition finds that edition again."""

from contextlib import suppress

import pytest
from torch.nn import functional as F

import wordbyword
from wordbyword import WordByWordError
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.runs.origin import describe_origin, load_origin

FINGERPRINT = "cd46ecdeb6d4fb71613a76dd1cf79cc8b0fc3e10b6701a8e4767f1454f3fe4be"


def test_the_first_edition_is_drawn_exactly():
    assert phrasebook(first_edition=True).fingerprint() == FINGERPRINT != phrasebook().fingerprint()


@pytest.mark.parametrize("named", [None, "phrasebook"])
def test_an_origin_finds_its_own_edition(named):
    first = phrasebook(first_edition=True)
    for corpus in (phrasebook(), first, first.reverse()):
        assert load_origin(describe_origin(corpus), named).pairs == corpus.pairs


def test_any_other_phrasebook_is_refused():
    with pytest.raises(WordByWordError, match="has changed"):
        load_origin(describe_origin(phrasebook(200)))


def test_a_run_resumes_and_is_scored_on_its_own_split(tiny, tmp_path):
    data, calls = wordbyword.prepare(phrasebook(first_edition=True)), []

    def loss(logits, targets):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return F.cross_entropy(logits.flatten(0, -2), targets.flatten(), ignore_index=0)

    with suppress(KeyboardInterrupt):
        wordbyword.train(data, out=tmp_path / "run", loss=loss, **tiny)
    stopped = wordbyword.load(tmp_path / "run", "cpu")
    assert stopped.corpus["fingerprint"] == FINGERPRINT and not stopped.history.finished
    resumed = wordbyword.resume(tmp_path / "run", device="cpu", loss=loss)
    assert resumed.history.finished
    assert wordbyword.evaluate_run(resumed, beam=1)["pairs"] == len(data.pairs.test)
