import hashlib
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordbyword import WordByWordError, describe, prepare
from wordbyword.corpora.corpus import Corpus, Pair
from wordbyword.special_tokens import EOS, PAD, SOS, UNK
from wordbyword.text.batches import Batches
from wordbyword.text.split import sentence_hash, sentence_key


def corpus_of(sources):
    return Corpus("mine", [Pair(s, f"t{s}", i) for i, s in enumerate(sources, 1)], ("en", "sv"))


def test_the_split_follows_the_published_rule():
    assert sentence_hash("Ｉ'm 18, Zoë!") == int(hashlib.sha256("im18zoë".encode()).hexdigest(), 16)
    assert sentence_key("ไม้") != sentence_key("ไม่")


@given(st.lists(st.text("abcAB .!", min_size=1, max_size=4), min_size=60, max_size=120))
def test_no_source_sentence_is_in_two_splits(sources):
    parts = prepare(corpus_of(sources)).pairs
    keys = [{sentence_key(pair.source) for pair in part} for part in parts]
    assert sum(map(len, keys)) == len(set().union(*keys))
    assert sum(map(len, parts)) == len(sources)


def test_vocabularies_come_from_training_data_alone():
    words = [a + b + c for a in "abcdef" for b in "ghijkl" for c in "mnopqr"]
    data = prepare(corpus_of(words), min_count=1)
    assert set(data.source.vocabulary.tokens[4:-6]) == {pair.source for pair in data.pairs.train}
    assert set(data.target.vocabulary.tokens[4:-6]) == {pair.target for pair in data.pairs.train}


def test_filters_are_off_by_default_and_spare_the_test_set(data):
    assert sum(map(len, data.pairs)) == len(data.corpus.pairs)
    filtered = prepare(data.corpus, max_length=10, prefixes=["She", "he "])
    assert filtered.pairs.test == data.pairs.test
    assert {pair.source.split()[0] for pair in filtered.pairs.train} == {"She", "He"}
    assert max(len(side) for example in filtered.train for side in example) <= 10
    small, large = (prepare(data.corpus, max_pairs=n).pairs.train for n in (50, 100))
    assert len(small) == 50 and set(small) < set(large)


def test_overlong_rows_are_reported_and_small_files_refused():
    data = prepare(corpus_of(["a " * 300, "b"]))
    assert describe(data)["skipped"] == [{"line": 1, "reason": "longer than 250 tokens"}]
    with pytest.raises(WordByWordError, match="at least 100 pairs"):
        data.require_enough()


def test_an_epoch_holds_every_example_once_with_shifted_targets(data):
    batches, met = Batches(data.train, 300), []
    for batch in batches.epoch(seed=1):
        assert batch.target_out.numel() <= 300 and batch.tokens == (batch.target_out != PAD).sum()
        for source, target_in, target_out in zip(*(part.tolist() for part in batch[:3])):
            target = target_out[: target_out.index(EOS)]
            assert target_in == [SOS, *target] + [PAD] * (len(target_in) - len(target) - 1)
            met.append((source[: source.index(EOS)], target))
    assert sorted(met) == sorted(data.train)
    first, again, second = (next(batches.epoch(1, n)).source.tolist() for n in (0, 0, 1))
    assert first == again != second


def test_a_loader_gives_the_loops_own_batches(data):
    loader, batches = data.loader("train", batch_tokens=3000, seed=1), Batches(data.train, 3000)
    assert isinstance(loader, torch.utils.data.DataLoader) and len(loader) == len(batches)
    for epoch in (0, 1):
        torch.testing.assert_close(list(loader), list(batches.epoch(1, epoch)))
    assert sum(len(batch.source) for batch in data.loader("validation")) == len(data.validation)
    with pytest.raises(WordByWordError, match="did you mean 'validation'"):
        data.loader("valid")


def test_subwords_are_chosen_for_the_side_that_needs_them():
    stems, endings = (
        ["".join(p) for p in product("bdgklmnprs", "aeiou")],
        ["ta", "ni", "ssa", "lle", "ko"],
    )
    rows = enumerate(product(stems, endings, endings), 1)
    pairs = [Pair(f"{stem} {a} {b}", f"{stem}{a}{b}", line) for line, (stem, a, b) in rows]
    corpus = Corpus("mine", pairs, ("en", "fi"))
    words, chosen = describe(prepare(corpus, subwords=0)), describe(prepare(corpus))
    assert words["unknown_percent"] == {"source": 0, "target": 100}
    assert chosen["tokens"] == {"source": "words", "target": "subwords"}
    assert chosen["unknown_percent"]["target"] < 10


def test_words_past_the_vocabularys_limit_are_reported(data):
    assert not data.source.subwords and data.unknown_rates()[1] < 0.01
    cut = prepare(data.corpus, max_vocabulary=50, subwords=0)
    rate = sum(t.count(UNK) for _, t in cut.validation) / sum(len(t) for _, t in cut.validation)
    assert rate > 0.1 and f"{rate:.1%} of target tokens" in repr(cut)


def test_other_training_pairs_keep_the_model_and_leak_nothing(data):
    held_out = [(part[0].source.upper(), "茶") for part in data.pairs[1:]]
    other = data.with_training([*held_out, ("Tom likes tea", "湯姆"), ("a " * 300, "茶")])
    assert [pair[:2] for pair in other.pairs.train] == [("Tom likes tea", "汤姆")]
    assert other.train == [(data.source.encode("Tom likes tea"), data.target.encode("汤姆"))]
    assert other.validation == data.validation and other.pairs.test == data.pairs.test
    assert (other.source, other.target) == (data.source, data.target)
