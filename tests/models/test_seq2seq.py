"""What must hold for every translation model."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from wordbyword.models.classic import ClassicDotAttention
from wordbyword.models.transformer import MultiHeadAttention, causal_mask
from wordbyword.models.tuned_gru import AdditiveAttention, DotAttention
from wordbyword.text.batches import pad, shift
from wordbyword.training.dry_run import check_translation_model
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
    assert same == all(m.p == 0 for m in model.modules() if isinstance(m, torch.nn.Dropout))


@pytest.mark.parametrize(
    "model",
    ["classic-dot", "classic-additive", "dot", "additive", "transformer", "gpt"],
    indirect=True,
)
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


def test_every_model_passes_the_dry_run_and_every_weight_learns(model):
    check_translation_model(model, 20, 12)
    gradients = torch.autograd.grad(model(SOURCE, TARGET_IN).square().sum(), [*model.parameters()])
    assert all(gradient.any() for gradient in gradients)


def test_the_classic_scores_are_scaled_dot_products():
    queries, keys = torch.randn(2, 3, 16), torch.randn(2, 5, 16)
    weights = ClassicDotAttention(20, 12, 16).score(queries, keys).softmax(-1)
    wanted = torch.nn.functional.scaled_dot_product_attention(queries, keys, keys)
    torch.testing.assert_close(weights @ keys, wanted)


def test_the_transformers_attention_is_pytorchs():
    ours, theirs = MultiHeadAttention(8, 2), torch.nn.MultiheadAttention(8, 2, bias=False)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.out_proj.weight = ours.output.weight
    x, memory, mask = torch.randn(3, 8), torch.randn(5, 8), causal_mask(5)[2:]
    wanted = theirs(x, memory, memory, attn_mask=~mask)[0]
    torch.testing.assert_close(ours(x[None], memory[None], mask)[0][0], wanted)
