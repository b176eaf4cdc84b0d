import numpy as np
import pytest

from wordbyword.models.bigram import BigramNetwork, softmax
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity, sample
from wordbyword.text.monolingual import bigrams
from wordbyword.training.bigram import (
    numerical_gradient,
    smooth,
    train_on_counts,
    train_per_sentence,
)

SENTENCES = [[4, 5, 4, 6], [4, 5], [6, 5]]
PAIRS = bigrams(SENTENCES)
COUNTS = count_bigrams(*PAIRS, 7)


def network():
    return BigramNetwork(7, width=3, dtype=np.float64)


def test_counts_and_smoothing():
    assert COUNTS[4].tolist() == [0, 0, 0, 0, 0, 2, 1] and COUNTS.sum() == 11
    assert add_k(COUNTS, 1)[4, 5] == pytest.approx(3 / 10)
    # 1.25/3 is kept; 1.5/3 is shared out, and token 5 ends 2 of the 8 different bigrams.
    assert kneser_ney(COUNTS)[4, 5] == pytest.approx(1.25 / 3 + 0.5 * 2 / 8, abs=1e-3)
    for table in add_k(COUNTS, 0.1), kneser_ney(COUNTS):
        assert np.allclose(table.sum(axis=1), 1) and (table > 0).all()
    assert perplexity(np.full((7, 7), 1 / 7), *PAIRS) == pytest.approx(7)


def test_sampling_follows_the_table():
    table = np.eye(6)[[0, 0, 5, 0, 3, 4]]
    assert sample(table, np.random.default_rng(0)) == [5, 4]


def test_softmax_survives_rows_of_very_different_size():
    assert np.allclose(softmax(np.array([[0.0, 0], [2000, 2000]])), 0.5)


def test_all_three_gradients_match_the_numerical_one():
    net = network()
    loss, *one_hot = net.one_hot_gradients(*PAIRS)
    row_loss, rows, d_W2 = net.row_gradients(*PAIRS)
    assert loss == pytest.approx(row_loss) == pytest.approx(-np.log(net.table()[PAIRS]).sum())
    wanted = [numerical_gradient(lambda: net.row_gradients(*PAIRS)[0], w) for w in (net.W1, net.W2)]
    for found in one_hot, (np.eye(7)[PAIRS[0]].T @ rows, d_W2), net.count_gradients(COUNTS):
        assert all(np.allclose(a, b, atol=1e-7) for a, b in zip(found, wanted))


def test_a_step_moves_a_repeated_word_twice_and_uses_the_old_weights():
    net, before = network(), network()
    train_per_sentence(net, SENTENCES[:1], rate=0.5)
    _, d_W1, d_W2 = before.one_hot_gradients(*bigrams(SENTENCES[:1]))
    assert np.allclose(net.W1, before.W1 - 0.5 * d_W1) and np.allclose(
        net.W2, before.W2 - 0.5 * d_W2
    )


def test_training_on_counts_learns_the_counts():
    net = BigramNetwork(7, width=8)
    next(step for step in train_on_counts(net, COUNTS) if step == 300)
    assert net.table()[4, 5] == pytest.approx(2 / 3, abs=0.02)


def test_smoothing_has_no_bias_towards_zero():
    assert smooth([3.0] * 5) == pytest.approx([3.0] * 5)
