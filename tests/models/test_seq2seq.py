"""What must hold for every translation model."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from wordbyword.models.attention import AdditiveAttention, DotAttention
from wordbyword.models.gru import GRU
from wordbyword.models.layers import Dropout
from wordbyword.text.batches import pad, shift
from wordbyword.translation.search import greedy_search

SOURCE, TARGET_IN = pad([[5, 6, 7, 8], [9]]), shift(pad([[4, 5], [6, 7, 8, 9]]))
sentence = st.lists(st.integers(4, 11), min_size=1, max_size=9)


@examples(max_examples=10)
@given(st.lists(st.tuples(sentence, sentence), min_size=2, max_size=4))
def test_padding_and_neighbours_change_nothing(model, pairs):
    sources, targets = zip(*pairs)
    padded = torch.nn.functional.pad(pad(sources), (0, 2))
    together = model(padded, shift(pad(targets)))[0, : len(targets[0]) + 1]
    alone = model(pad(sources[:1]), shift(pad(targets[:1])))[0]
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)
    assert greedy_search(model, padded)[0] == greedy_search(model, pad(sources[:1]))[0]


def test_step_by_step_equals_the_whole_sequence(model):
    state, steps = model.encode(SOURCE), []
    for token in TARGET_IN.split(1, dim=1):
        features, state, _ = model.decode(token, state)
        assert all(len(tensor) == 2 for tensor in state.values())
        steps.append(model.project(features))
    torch.testing.assert_close(torch.cat(steps, 1), model(SOURCE, TARGET_IN), atol=1e-4, rtol=1e-4)


def test_logits_cover_the_target_vocabulary_and_depend_on_the_source(model):
    logits = model(SOURCE, TARGET_IN)
    assert logits.shape == (2, 5, 12)
    assert not torch.allclose(logits, model(SOURCE.flip(0), TARGET_IN))


def test_dropout_acts_in_training_alone(model):
    assert torch.equal(model(SOURCE, TARGET_IN), model(SOURCE, TARGET_IN))
    training = copy.deepcopy(model).train()
    same = torch.equal(training(SOURCE, TARGET_IN), training(SOURCE, TARGET_IN))
    assert same == all(m.p == 0 for m in model.modules() if isinstance(m, Dropout))


@pytest.mark.parametrize("model", ["dot", "additive", "transformer"], indirect=True)
@pytest.mark.parametrize("rows", [[0, 1], [1]])
def test_weights_sum_to_one_over_the_source_and_are_zero_on_padding(model, rows):
    weights = model.decode(TARGET_IN[rows], model.encode(SOURCE[rows]))[2]
    torch.testing.assert_close(weights.sum(-1), torch.ones(len(rows), 5))
    assert (weights[-1, :, 2:] == 0).all() and (weights[-1, :, :2] < 1).all()


@pytest.mark.parametrize("kind", [DotAttention, AdditiveAttention])
def test_permuting_the_encoder_states_permutes_the_weights(kind):
    model, order = kind(20, 12, width=16), [3, 0, 4, 1, 2]
    state = model.encode(SOURCE[:1])
    weights = model.decode(TARGET_IN[:1], state)[2]
    permuted = model.decode(TARGET_IN[:1], state | {"memory": state["memory"][:, order]})[2]
    torch.testing.assert_close(permuted, weights[..., order])
    assert not torch.allclose(permuted, weights)


@pytest.mark.parametrize(
    "kind, first_token_matters", [(DotAttention, True), (AdditiveAttention, False)]
)
def test_bahdanau_looks_before_it_steps_and_luong_after(kind, first_token_matters):
    model = kind(20, 12, width=16)
    a, b = (model.decode(torch.tensor([[token]]), model.encode(SOURCE[:1]))[2] for token in (4, 5))
    assert torch.equal(a, b) != first_token_matters


def test_the_fast_gru_equals_pytorchs_in_values_and_gradients():
    layer = GRU(3, 5).double()
    x, h, upstream = (torch.randn(*s, dtype=torch.double) for s in [(4, 6, 3), (4, 5), (4, 6, 5)])
    inputs = [x.requires_grad_(), h.requires_grad_(), *layer.parameters()]
    ours, theirs = layer(x, h), layer.rnn(x, h[None])[0]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, upstream) for y in (ours, theirs)))


def test_fast_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(801, 255))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
