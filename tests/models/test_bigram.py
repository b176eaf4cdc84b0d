from itertools import islice

import numpy as np
import pytest
import torch

from wordbyword.models.bigram import (
    count_gradients,
    gradients,
    initial_weights,
    learned_log_probabilities,
    one_hot_gradients,
    softmax_rows,
)
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity, sample
from wordbyword.text.monolingual import bigrams
from wordbyword.training.bigram import (
    adam_step,
    moving_average,
    numerical_gradient,
    sgd_epoch,
    train_on_counts,
)

SENTENCES = [[4, 5, 4, 6], [4, 5], [6, 5]]
PAIRS = bigrams(SENTENCES)
COUNTS = count_bigrams(*PAIRS, 7)


def network(width=3):
    return initial_weights(7, width, np.random.default_rng(0))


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
    assert np.allclose(softmax_rows(np.array([[0.0, 0], [2000, 2000]])), 0.5)


def test_all_three_gradients_match_the_numerical_one():
    net = network()
    loss, *one_hot = one_hot_gradients(*net, *PAIRS)
    row_loss, rows, d_W2 = gradients(*net, *PAIRS)
    assert loss == pytest.approx(row_loss)
    assert loss == pytest.approx(-learned_log_probabilities(*net)[PAIRS].sum())
    wanted = [numerical_gradient(lambda: gradients(*net, *PAIRS)[0], w) for w in net]
    for found in one_hot, (np.eye(7)[PAIRS[0]].T @ rows, d_W2), count_gradients(*net, COUNTS):
        assert all(np.allclose(a, b, atol=1e-7) for a, b in zip(found, wanted))


def test_a_step_moves_a_repeated_word_twice_and_uses_the_old_weights():
    _, *slopes = one_hot_gradients(*network(), *bigrams(SENTENCES[:1]))
    for after, before, slope in zip(sgd_epoch(*network(), SENTENCES[:1], 0.5), network(), slopes):
        assert np.allclose(after, before - 0.5 * slope)


def test_training_on_counts_learns_the_counts():
    weights = next(islice(train_on_counts(*network(8), COUNTS), 300, None))
    assert np.exp(learned_log_probabilities(*weights)[4, 5]) == pytest.approx(2 / 3, abs=0.02)


def test_adam_is_pytorchs():
    w, m, s = np.ones(3), 0, 0
    theirs = torch.tensor(w, requires_grad=True)
    optimizer = torch.optim.Adam([theirs], 0.1, betas=(0.8, 0.9))
    for t, g in enumerate(np.random.default_rng(0).normal(size=(4, 3)), 1):
        w, m, s = adam_step(w, g, m, s, t, 0.1, 0.8, 0.9)
        theirs.grad = torch.tensor(g)
        optimizer.step()
    assert np.allclose(w, theirs.tolist())


def test_smoothing_has_no_bias_towards_zero():
    assert moving_average([3.0] * 5, 0.99) == pytest.approx([3.0] * 5)
