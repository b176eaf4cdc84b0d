import copy
import os
import signal
import warnings

import pytest
import torch
from torch.nn import functional as F

import wordbyword
from wordbyword import WordByWordError
from wordbyword.models.tuned_gru import DotAttention
from wordbyword.special_tokens import PAD
from wordbyword.text.batches import Batches, collate
from wordbyword.text.split import Splits
from wordbyword.training.build import build_optimizer, configure
from wordbyword.training.config import PRESETS
from wordbyword.training.loop import rate_factor
from wordbyword.training.step import train_step

EXAMPLES = [([5, 6, 7], [4, 5]), ([8], [6, 7, 8, 9])]


def plain_loss(logits, targets, smoothing=0.0):
    return F.cross_entropy(logits.mT, targets, ignore_index=PAD, label_smoothing=smoothing)


def weights(translator):
    return torch.cat([p.flatten() for p in translator.model.parameters()])


@pytest.mark.parametrize("fast", [False, True])
def test_fit_is_the_usual_loop(fast):
    """Schedule, clipping, smoothing and validation, against the same written out."""
    torch.manual_seed(0)
    ours, held_out = DotAttention(20, 12, width=8), [([9, 9], [5]), ([4] * 9, [7] * 30)]
    theirs, batch, losses = copy.deepcopy(ours), collate(EXAMPLES), []
    optimizer = torch.optim.SGD(ours.parameters(), lr=2, momentum=0.5)
    settings = {"steps": 10, "clip_norm": 0.3, "label_smoothing": 0.3, "precision": "float32"}
    data = Splits(EXAMPLES, held_out, [])
    history = wordbyword.fit(ours, data, optimizer, fast=fast, batch_tokens=20, **settings)
    assert optimizer.param_groups[0]["lr"] == 2

    optimizer = torch.optim.SGD(theirs.parameters(), lr=2, momentum=0.5)
    for step in range(10):
        optimizer.param_groups[0]["lr"] = 2 * min(1, (10 - step) / 9.5)
        optimizer.zero_grad()
        logits = theirs(batch.source, batch.target_in)
        losses.append(plain_loss(logits, batch.target_out).item())
        plain_loss(logits, batch.target_out, 0.3).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.3)
        optimizer.step()
    assert history.losses == pytest.approx(losses, abs=1e-3)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-3, rtol=1e-3)
    batch = collate(held_out)
    per_token = plain_loss(theirs(batch.source, batch.target_in), batch.target_out).item()
    assert history.validation[-1] == (10, pytest.approx(per_token, abs=1e-3))


def test_the_rate_rises_and_then_falls():
    rates = [rate_factor(step, 1000) for step in (1, 10, 20, 50, 526, 1000)]
    assert rates == pytest.approx([0.05, 0.5, 1, 1, 0.5, 0], abs=0.002)


def test_a_scheduler_of_your_own_is_stepped():
    model = DotAttention(20, 12, width=8)
    optimizer = torch.optim.RMSprop(model.parameters(), lr=0.08)
    halving = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    wordbyword.fit(model, Splits(EXAMPLES, EXAMPLES, []), optimizer, halving, steps=3)
    assert optimizer.param_groups[0]["lr"] == 0.01


def test_dropout_is_on_in_every_step_and_off_in_validation():
    model, modes = DotAttention(20, 12, width=8, dropout=0.5).eval(), []
    model.dropout.register_forward_hook(
        lambda layer, *_: modes.append((torch.is_grad_enabled(), layer.training))
    )
    optimizer = torch.optim.SGD(model.parameters())
    wordbyword.fit(model, Splits(EXAMPLES, EXAMPLES, []), optimizer, steps=4, validations=2)
    in_training = modes[modes.index((True, True)) :]  # after a dry run
    assert set(in_training) == {(True, True), (False, False)} and not model.training


def test_each_epoch_has_its_own_order_and_the_seed_decides_it(data, tiny):
    met = []

    def watching(logits, targets):
        met.append(targets.tolist())
        return plain_loss(logits, targets)

    batches = Batches(data.train, 5000)
    settings = tiny | {"batch_tokens": 5000, "steps": 2 * len(batches), "width": 4}
    wordbyword.train(data, loss=watching, seed=3, keep_numbers=False, **settings)
    assert met == [batch.target_out.tolist() for n in (0, 1) for batch in batches.epoch(3, n)]


def test_ensemble_members_differ_and_each_has_its_own_loss(data, tiny):
    losses = []

    def watching(logits, targets):
        losses.append(plain_loss(logits, targets))
        return losses[-1]

    history = wordbyword.train(data, members=2, loss=watching, **tiny | {"steps": 1}).history
    assert losses[0] != losses[1] and history.losses == pytest.approx([sum(losses).item() / 2])


@pytest.mark.parametrize("scale, moves", [(1.0, True), (1e30, False)])
def test_a_step_that_overflows_float16_moves_nothing(scale, moves):
    model = DotAttention(20, 12, width=8)
    before, scaler = copy.deepcopy(model.state_dict()), torch.amp.GradScaler("cpu", scale)
    optimizer = build_optimizer(model, configure("attention", "quick", {}))
    rates = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: 1)
    with warnings.catch_warnings(action="ignore"):  # that the scheduler stepped first
        train_step(model, collate(EXAMPLES), plain_loss, optimizer, rates, scaler, torch.float16)
    assert {not torch.equal(before[k], v) for k, v in model.state_dict().items()} == {moves}


def test_scaling_is_undone_before_clipping():
    def after_a_step(scale):
        torch.manual_seed(0)
        model = DotAttention(20, 12, width=8)
        optimizer = torch.optim.SGD(model.parameters(), lr=1)
        rates = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: 1)
        scaler = torch.amp.GradScaler("cpu", scale)
        train_step(model, collate(EXAMPLES), plain_loss, optimizer, rates, scaler, clip_norm=0.1)
        return model.state_dict()

    torch.testing.assert_close(after_a_step(1024.0), after_a_step(1.0))


def test_training_leaves_the_process_as_it_was(data, tiny, english):
    def process():
        handler = signal.getsignal(signal.SIGINT)
        return torch.get_rng_state().tolist(), torch.get_num_threads(), dict(os.environ), handler

    before = process()
    wordbyword.train(data, dropout=0.2, pretrain_on=english, **tiny).translate("Tom is busy.")
    next(iter(data.loader()))
    assert process() == before


@pytest.mark.parametrize("model", ["classic", "attention", "transformer"])
def test_without_the_tricks_only_the_time_differs(data, tiny, model):
    fast, plain = (
        wordbyword.train(data, model, precision="float32", **tiny, **change)
        for change in ({"sampled_share": 1}, {"fast": False})
    )
    assert all("fast" not in type(m).__module__ for m in plain.model.modules())
    assert any("fast" in type(m).__module__ for m in fast.model.modules())
    assert fast.history.losses == pytest.approx(plain.history.losses, abs=2e-3)


def test_the_seed_decides_the_weights(data, tiny):
    a, b, c = (wordbyword.train(data, seed=seed, dropout=0.2, **tiny) for seed in (1, 1, 2))
    assert torch.equal(weights(a), weights(b)) and not torch.equal(weights(a), weights(c))


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize(
    "settings",
    [
        {"model": "encoder-decoder"},
        {"attention": "additive"},
        {"model": "transformer"},
        {"members": 2},
        {"model": "classic", "learning_rate": 0.03},
        {"model": "classic-attention", "attention": "additive", "learning_rate": 0.03},
        {"fast": False},
    ],
)
def test_every_model_learns_in_every_precision(data, tiny, settings, precision):
    history = wordbyword.train(data, precision=precision, **tiny, **settings).history
    assert history.finished and len(history.validation) == 4
    assert history.validation[-1][1] < history.losses[0] - 0.3


def test_a_loss_that_is_not_finite_stops_training(data, tiny, tmp_path):
    with pytest.raises(WordByWordError, match="finite"):
        wordbyword.train(data, loss=lambda z, y: (0 * z.sum()).log(), out=tmp_path, **tiny)
    assert weights(wordbyword.load(tmp_path)).isfinite().all()


@pytest.mark.parametrize("change", [{}, {"optimizer": "adam"}, {"precision": "float16"}])
def test_an_interrupted_run_is_usable_and_resumes_to_the_same_weights(data, tiny, tmp_path, change):
    calls, tiny = [], tiny | change

    def interrupting(logits, targets):
        calls.append(None)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return plain_loss(logits, targets)

    stopped = wordbyword.train(data, loss=interrupting, out=tmp_path, dropout=0.2, **tiny)
    assert len(stopped.history.losses) == 5 and not stopped.model.training
    assert isinstance(stopped.translate("Hello."), str)
    with pytest.raises(WordByWordError, match="seed=0"):
        wordbyword.resume(tmp_path, data, expect={"seed": 3})
    with pytest.raises(WordByWordError, match="other data"):
        wordbyword.resume(tmp_path, wordbyword.prepare(data.corpus.reverse()))
    with pytest.raises(WordByWordError, match="loss of your own, interrupting"):
        wordbyword.resume(tmp_path, data)
    resumed = wordbyword.resume(tmp_path, data, loss=plain_loss, device="cpu")
    unbroken = wordbyword.train(data, loss=plain_loss, dropout=0.2, **tiny)
    assert torch.equal(weights(resumed), weights(unbroken))
    assert resumed.history.losses == unbroken.history.losses


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"widht": 8}, "did you mean 'width'"),
        ({"dropout": 1.5}, "less than 1"),
        ({"preset": "lessons"}, "did you mean 'lesson'"),
        ({"model": "lstm"}, "choose from"),
        ({"model": "transformer", "heads": 5}, "multiple of heads"),
        ({"model": "transformer", "attention": "additive"}, "attention would be ignored"),
        ({"heads": 2}, "heads would be ignored"),
        ({"model": "transformer", "bidirectional": False}, "bidirectional would be ignored"),
        ({"model": "classic", "layers": 2}, "layers would be ignored"),
        ({"optimizer": "adam", "weight_decay": 0.1}, "weight_decay would be ignored"),
        ({"width": 15}, "multiple of 2"),
        ({"steps": 5, "epochs": 2}, "epochs would be ignored"),
        ({"loss": plain_loss, "label_smoothing": 0.1}, "label_smoothing would be ignored"),
        ({"device": "cuda:99"}, "Use device cpu"),
        ({"device": "gpu"}, "unknown device"),
    ],
)
def test_bad_settings_say_what_to_do(data, settings, message):
    with pytest.raises(WordByWordError, match=message):
        wordbyword.train(data, **settings)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_suit_500_pairs_and_500_000(preset):
    config = configure("attention", preset, {})
    small, large = (
        config.total_steps(pairs * 11 // config.batch_tokens) for pairs in (500, 500_000)
    )
    assert 100 <= small < large <= 40_000


def test_epochs_that_are_named_are_taken_exactly():
    assert configure("attention", "lesson", {"epochs": 3}, synthetic=True).total_steps(5) == 15
