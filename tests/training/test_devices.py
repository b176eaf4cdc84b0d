import copy

import pytest
import torch

import wordbyword
from wordbyword.text.batches import Batches
from wordbyword.training.devices import choose_precision
from wordbyword.training.loss import batch_loss


def gpu(test):
    return pytest.mark.cuda(
        pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")(test)
    )


@pytest.mark.parametrize("major, name", [(6, "float32"), (7, "float16"), (9, "bfloat16")])
def test_precision_suits_the_card(monkeypatch, major, name):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (major, 0))
    assert choose_precision("auto", torch.device("cuda")) == getattr(torch, name)


def test_a_processor_without_bfloat16_does_not_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert choose_precision("auto", torch.device("cpu")) == torch.float32


@gpu
def test_the_gpu_agrees_with_the_cpu(model):
    examples = [([5, 6, 7], [4, 5]), ([8], [6, 7, 8, 9])]
    on_cpu = batch_loss(model, next(Batches(examples, 100).epoch()))
    on_gpu = batch_loss(copy.deepcopy(model).cuda(), next(Batches(examples, 100, "cuda").epoch()))
    assert on_gpu.item() == pytest.approx(on_cpu.item(), abs=1e-2)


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
