import copy

import pytest
import torch

import wordbyword
from wordbyword.fast import accelerate
from wordbyword.text.batches import Batches
from wordbyword.training import checkpoint
from wordbyword.training.config import LoopSettings
from wordbyword.training.devices import choose_device, choose_precision, needs_scaling
from wordbyword.training.loop import mean_loss
from wordbyword.training.loss import training_loss
from wordbyword.training.muon import Muon
from wordbyword.training.randomness import random_states, set_random_states
from wordbyword.training.step import predict

EXAMPLES = [([5, 6, 7], [4, 5]), ([8], [6, 7, 8, 9])]


def gpu(test):
    return pytest.mark.cuda(
        pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")(test)
    )


@pytest.mark.parametrize("major, name", [(6, "float32"), (7, "float16"), (9, "bfloat16")])
def test_precision_suits_the_card(monkeypatch, major, name):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (major, 0))
    assert choose_precision("auto", torch.device("cuda")) == getattr(torch, name)


def test_a_processor_without_bfloat16_does_not_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    assert choose_precision("auto", torch.device("cpu")) == torch.float32


def test_a_card_that_the_build_cannot_run_is_passed_over(monkeypatch, caplog):
    def ones(size, device):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nmore")
        return torch.zeros(size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    assert choose_device("auto").type == "cpu"
    assert "using the CPU" in caplog.text and "no kernel image" in caplog.text
    with pytest.raises(wordbyword.WordByWordError, match="cannot run on 'cuda'"):
        choose_device("cuda")
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert choose_device("auto").type == "cuda"


def test_gradients_are_scaled_wherever_float16_may_be_used():
    scaled = {
        (kind, precision)
        for kind in ("cpu", "cuda")
        for precision in ("float32", "bfloat16", "float16")
        if needs_scaling(getattr(torch, precision), torch.device(kind))
    }
    assert scaled == {("cpu", "float16"), ("cuda", "float16"), ("cuda", "bfloat16")}


def test_a_gpus_generator_is_saved_and_restored(monkeypatch):
    card, device = torch.Generator().manual_seed(1), torch.device("cuda")
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda _: card.get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, _: card.set_state(state))
    states, drawn = random_states(device), torch.rand(3, generator=card)
    set_random_states(torch.device("cpu"), states)  # the run has moved: either way must work
    set_random_states(device, {"cpu": states["cpu"]})
    set_random_states(device, states)
    assert torch.equal(torch.rand(3, generator=card), drawn)


def test_the_scalers_state_is_in_the_checkpoint():
    model = torch.nn.Linear(2, 2)
    optimizer, scalers = Muon(model.parameters()), [torch.amp.GradScaler("cpu", s) for s in (8, 64)]
    checkpoint.restore(
        checkpoint.capture(model, optimizer, scalers[0]), model, optimizer, scalers[1]
    )
    assert scalers[1].state_dict() == scalers[0].state_dict()


def test_away_from_the_cpu_a_step_reads_no_value_and_mixes_no_devices(model):
    """The meta device holds no values, and refuses tensors that were made on the CPU."""
    model, batches = copy.deepcopy(model).to("meta"), Batches(EXAMPLES, 100, "meta")
    batch = next(batches.epoch())
    accelerate(model)
    for training in (False, True):  # with the Transformer's cache, and with dropout
        with training_loss(model, batches, LoopSettings()) as loss:
            loss(predict(model.train(training), batch), batch.target_out).backward()
    assert all(p.grad.is_meta for p in model.parameters())


@gpu
def test_the_gpu_agrees_with_the_cpu(model):
    on_gpu = mean_loss(copy.deepcopy(model).cuda(), Batches(EXAMPLES, 100, "cuda"))
    assert on_gpu == pytest.approx(mean_loss(model, Batches(EXAMPLES, 100)), abs=1e-2)


@gpu
@pytest.mark.parametrize("precision", ["auto", "float16", "float32"])
@pytest.mark.parametrize("settings", [{}, {"attention": "additive"}, {"model": "transformer"}])
def test_a_gpu_run_learns_and_moves_to_the_cpu(data, tmp_path, settings, precision):
    trained = wordbyword.train(
        data,
        preset="quick",
        steps=300,
        device="cuda",
        precision=precision,
        out=tmp_path,
        **settings,
    )
    bleu = trained.evaluate(data.pairs.test).bleu
    assert bleu > 40
    assert wordbyword.load(tmp_path, "cpu").evaluate(data.pairs.test).bleu == pytest.approx(
        bleu, abs=1
    )


@gpu
@pytest.mark.parametrize("beam", [1, 5])
def test_a_cpu_run_decodes_on_the_gpu(run, translator, data, beam):
    expected = translator.evaluate(data.pairs.test, beam).bleu
    assert wordbyword.load(run, "cuda").evaluate(data.pairs.test, beam).bleu == pytest.approx(
        expected, abs=1
    )
