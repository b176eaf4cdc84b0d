"""The output layer and the loss in one, against the plain layer and the plain loss."""

import copy

import pytest
import torch
from torch import nn

import wordbyword
from wordbyword.fast import accelerate
from wordbyword.fast.deferred import deferring, is_untouched
from wordbyword.fast.loss import sampled_cross_entropy, shortlist
from wordbyword.models.classic import ClassicDotAttention
from wordbyword.models.ensemble import members_of
from wordbyword.text.batches import Batches, pad
from wordbyword.training.config import LoopSettings
from wordbyword.training.loss import cross_entropy, training_loss
from wordbyword.training.step import predict

TARGET = pad([[4, 5], [6, 7, 8, 9]])
BATCHES = Batches([([5, 6, 7, 8], [4, 5]), ([9], [6, 7, 8, 9])], 100)
COUNTS = 1000 // torch.arange(1, 501)


def sampled(layer, x, targets, smoothing, share):
    accelerate(layer)
    with deferring([layer]):
        counts = COUNTS[: layer.out_features]
        return sampled_cross_entropy(layer(x), targets, smoothing, counts, share)


def loss_and_gradients(model, fast):
    """And whether the output layer was left to the loss."""
    accelerate(model := copy.deepcopy(model), fast)
    batch = next(BATCHES.epoch())
    with training_loss(model, BATCHES, LoopSettings(fast=fast)) as criterion:
        logits = [predict(member, batch) for member in members_of(model)]
        loss = sum(criterion(own, batch.target_out) for own in logits)
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    assert type(predict(model, batch)) is torch.Tensor
    return (loss, gradients), all(map(is_untouched, logits))


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("bias", [False, True])
def test_over_every_token_it_is_the_plain_loss_however_often_its_gradient_is_taken(smoothing, bias):
    layer, x = nn.Linear(8, 500, bias), torch.randn(2, 5, 8, requires_grad=True)
    ours, theirs = (
        sampled(layer, x, TARGET, smoothing, 1),
        cross_entropy(layer(x), TARGET, smoothing),
    )
    torch.testing.assert_close(ours, theirs)
    inputs = [x, *layer.parameters()]
    wanted = torch.autograd.grad(3 * theirs, inputs)
    for _ in range(2):
        torch.testing.assert_close(torch.autograd.grad(3 * ours, inputs, retain_graph=True), wanted)


def test_a_shortlist_holds_the_targets_and_on_average_stands_for_each_token_once():
    torch.manual_seed(0)
    targets, total = torch.tensor([3, 499, 499]), torch.zeros(500)
    for _ in range(2000):
        ids, stands_for = shortlist(targets, COUNTS, 100)
        assert len(set(ids.tolist())) == 128
        total[ids] += stands_for / 2000
    assert total[targets].tolist() == pytest.approx([1, 1, 1], abs=1e-3)
    assert total.tolist() == pytest.approx([1] * 500, abs=0.3)
    assert total.mean() == pytest.approx(1, abs=0.01)


def test_over_a_sample_it_is_on_average_near_the_plain_loss_and_its_gradient():
    torch.manual_seed(0)
    layer, x = nn.Linear(8, 500), torch.randn(2, 5, 8, requires_grad=True)
    ours = sum(sampled(layer, x, TARGET, 0.2, 0.1) for _ in range(400)) / 400
    theirs, inputs = cross_entropy(layer(x), TARGET, 0.2), [x, *layer.parameters()]
    assert ours.item() == pytest.approx(theirs.item(), abs=0.02)
    for found, wanted in zip(*(torch.autograd.grad(loss, inputs) for loss in (ours, theirs))):
        assert (found - wanted).norm() < 0.02 * wanted.norm()


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("gap", [15, 200])
def test_a_large_loss_is_read_truly(gap, precision):
    layer, x, target = nn.Linear(1, 2, bias=False), torch.ones(1, 1, 1), torch.tensor([[1]])
    layer.weight.data = torch.tensor([[gap], [0.0]])
    with torch.autocast("cpu", precision, enabled=precision != torch.float32):
        losses = sampled(layer, x, target, 0, 1), cross_entropy(layer(x), target)
    assert [loss.item() for loss in losses] == pytest.approx([gap, gap], rel=0.01)


def test_every_model_of_ours_leaves_its_output_layer_to_the_loss(model):
    ours, deferred = loss_and_gradients(model, True)
    torch.testing.assert_close(ours, loss_and_gradients(model, False)[0])
    assert deferred


class Doubling(torch.autograd.Function):
    forward = backward = staticmethod(lambda ctx, x: 2 * x)


class Scaled(ClassicDotAttention):
    def project(self, features):
        return self.output(features) / 2


class Banning(ClassicDotAttention):
    def project(self, features):
        logits = self.output(features)
        logits[..., 1] = -9
        return logits


class ByHand(ClassicDotAttention):
    def project(self, features):
        return Doubling.apply(self.output(features))


class Peeking(ClassicDotAttention):
    """As in scheduled sampling, it reads its own guesses."""

    def decode(self, tokens, state):
        guesses = torch.stack([self.project(super().decode(tokens, state)[0])]).argmax(dim=-1)[0]
        return super().decode(guesses, state)


@pytest.mark.parametrize("kind", [Scaled, Banning, ByHand, Peeking])
def test_a_class_that_does_more_with_its_logits_still_gets_the_right_gradient(kind):
    model = kind(20, 12, 8)
    ours, deferred = loss_and_gradients(model, True)
    torch.testing.assert_close(ours, loss_and_gradients(model, False)[0])
    assert deferred == (kind is Peeking)


def test_the_size_of_the_sample_is_a_setting_of_the_twin_alone(data, tiny):
    sampled, whole, plain = (
        wordbyword.train(data, **tiny, **change).history.validation[-1][1]
        for change in ({}, {"sampled_share": 1}, {"fast": False})
    )
    assert abs(whole - plain) < abs(sampled - plain) < 0.3
    for other in ({"fast": False}, {"loss": cross_entropy}):
        with pytest.raises(wordbyword.WordByWordError, match="sampled_share would be ignored"):
            wordbyword.train(data, sampled_share=0.5, **tiny | other)
