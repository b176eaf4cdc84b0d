"""Each trick against its plain twin."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn

from wordbyword.fast import accelerate
from wordbyword.fast.threads import map_batches
from wordbyword.models.transformer import DecoderLayer, Transformer
from wordbyword.text.batches import pad, shift
from wordbyword.translation.search import beam_search

SOURCE, TARGET = pad([[5, 6, 7, 8], [9]]), pad([[4, 5], [6, 7, 8, 9]])


def twin(module):
    accelerate(module := copy.deepcopy(module))
    return module


def test_a_model_keeps_its_names_and_results_and_can_be_turned_back(model):
    quick = twin(model)
    torch.testing.assert_close(quick.state_dict(), model.state_dict())
    torch.testing.assert_close(quick(SOURCE, shift(TARGET)), model(SOURCE, shift(TARGET)))
    ours, theirs = (beam_search(m, SOURCE, 3, limits=torch.tensor([6, 6])) for m in (quick, model))
    for found, wanted in zip(sum(ours, []), sum(theirs, []), strict=True):
        assert (found.ids, found.score) == (wanted.ids, pytest.approx(wanted.score, abs=1e-4))
    assert list(map(type, quick.modules())) != list(map(type, model.modules()))
    accelerate(quick, False)
    assert list(map(type, quick.modules())) == list(map(type, model.modules()))
    assert "decode" not in vars(quick)


@pytest.mark.parametrize("start", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"batch_first": True}, {"num_layers": 2, "bidirectional": True}, {"bias": False}],
)
def test_the_gru_in_values_and_gradients(options, start):
    layer, x = nn.GRU(3, 5, **options).double(), torch.randn(4, 6, 3).double().requires_grad_()
    inputs = [x, layer(x)[1].detach().requires_grad_()][: 1 + start]

    def results(gru):
        outputs, last = gru(*inputs)
        loss, wanted = outputs.sin().sum() + last.cos().sum(), [*inputs, *gru.parameters()]
        twice = [torch.autograd.grad(loss, wanted, retain_graph=True) for _ in range(2)]
        return outputs, last, twice

    torch.testing.assert_close(results(twin(layer)), results(layer))


def test_the_gru_takes_packed_input_and_refuses_a_state_of_the_wrong_shape():
    layer, x = nn.GRU(3, 5), torch.randn(4, 2, 3)
    packed = nn.utils.rnn.pack_padded_sequence(x, [4, 2])
    torch.testing.assert_close(twin(layer)(packed)[1], layer(packed)[1])
    with pytest.raises(RuntimeError, match="Expected hidden size"):
        twin(layer)(x, torch.zeros(2, 5))


def test_the_gru_drops_out_between_layers():
    layer, x = twin(nn.GRU(3, 5, 2, dropout=0.5)), torch.randn(4, 2, 3)
    assert not torch.equal(layer(x)[0], layer(x)[0])
    assert torch.equal(layer.eval()(x)[0], layer(x)[0])


@pytest.mark.parametrize("p", [0.001, 0.3, 1])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropped = twin(nn.Dropout(p))(torch.ones(801, 255))
    assert (dropped == 0).float().mean() == pytest.approx(p, rel=0.03, abs=3e-4)
    assert dropped.mean() == pytest.approx(float(p < 1), abs=0.01)


@pytest.mark.parametrize("bias", [False, True])
def test_the_output_layer(bias, monkeypatch):
    monkeypatch.setattr("wordbyword.fast.layers.ONEDNN", torch.backends.mkldnn.is_available())
    layer, x = nn.Linear(8, 1200, bias=bias), torch.randn(8, 40, 2).permute(1, 2, 0)
    with torch.inference_mode():
        torch.testing.assert_close(twin(layer)(x), layer(x))


def test_the_gru_multiplies_repeated_rows_once_but_not_rows_that_only_begin_alike():
    layer, x = nn.GRU(3, 5), torch.randn(4, 3)[torch.randint(4, (9, 20))]
    for inputs in (x, x + torch.randn(9, 20, 3) * torch.tensor([0, 1, 1])):
        with torch.inference_mode():
            torch.testing.assert_close(twin(layer)(inputs), layer(inputs))


def test_the_gru_in_mixed_precision():
    layer, x = nn.GRU(3, 5), torch.randn(4, 6, 3, requires_grad=True)
    quick = twin(layer)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = quick(x)[0]
    ours = torch.autograd.grad(outputs.float().sin().sum(), [x, *quick.parameters()])
    theirs = torch.autograd.grad(layer(x)[0].sin().sum(), [x, *layer.parameters()])
    torch.testing.assert_close(ours, theirs, atol=0.1, rtol=0.05)


def test_batches_in_threads_give_what_one_thread_gives(translator, data, monkeypatch):
    monkeypatch.setattr("wordbyword.translation.translator.BATCH_TOKENS", 300)
    sources, before, found = [p.source for p in data.pairs.test], torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        found.append([translator.translate(sources, beam) for beam in (1, 3)])
        with ThreadPoolExecutor(1) as later:
            assert (
                torch.get_num_threads() == later.submit(torch.get_num_threads).result() == threads
            )
    torch.set_num_threads(before)
    assert found[0] == found[1]


def test_a_class_of_your_own_is_never_searched_from_two_threads(monkeypatch):
    class Mine(Transformer):
        pass

    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    for kind, here in ((Transformer, False), (Mine, True)):
        used = map_batches(twin(kind(20, 12, 16)), lambda _: threading.get_ident(), range(4))
        assert (threading.get_ident() in used) == here


def test_the_cache_is_used_but_not_over_a_decoder_of_your_own():
    class Mine(DecoderLayer):
        pass

    model = Transformer(20, 12, width=16).eval()
    quick = twin(model)
    assert "own0" in quick.decode(TARGET, quick.encode(SOURCE))[1]
    model.decoder[1] = Mine(16, 4, 0)
    quick = twin(model)
    assert "own0" not in quick.decode(TARGET, quick.encode(SOURCE))[1]
