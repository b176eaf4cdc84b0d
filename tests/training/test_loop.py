import copy
import signal

import pytest
import torch
from torch.nn import functional as F

import wordbyword
from wordbyword import WordByWordError
from wordbyword.models.interface import Seq2Seq
from wordbyword.special_tokens import PAD
from wordbyword.text.batches import Batches
from wordbyword.training.config import PRESETS, preset_config
from wordbyword.training.loss import batch_loss
from wordbyword.training.optimiser import orthogonalise

EXAMPLES = [([5, 6, 7], [4, 5]), ([8], [6, 7, 8, 9])]


def plain_loss(logits, targets, smoothing=0.0):
    return F.cross_entropy(logits.mT, targets, ignore_index=PAD, label_smoothing=smoothing)


def weights(translator):
    return torch.cat([p.flatten() for p in translator.model.parameters()])


def test_the_fast_loss_equals_the_plain_one(model):
    batch, inputs = next(Batches(EXAMPLES, 100).epoch()), list(model.parameters())
    logits, fast = model(batch.source, batch.target_in), batch_loss(model, batch, 0.1)
    torch.testing.assert_close(fast, plain_loss(logits, batch.target_out))
    smoothed = plain_loss(logits, batch.target_out, 0.1)
    torch.testing.assert_close(*(torch.autograd.grad(loss, inputs) for loss in (fast, smoothed)))


def test_a_step_never_reads_a_value_or_mixes_devices(model):
    """The meta device holds no values, and refuses tensors that were made on the CPU."""
    model = copy.deepcopy(model).to("meta").train()
    batch_loss(model, next(Batches(EXAMPLES, 100, "meta").epoch()), 0.1).backward()
    assert all(p.grad.is_meta for p in model.parameters())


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
    ],
)
def test_every_model_learns_in_every_precision(data, tiny, settings, precision):
    history = wordbyword.train(data, precision=precision, **tiny, **settings).history
    assert history.finished and len(history.validation) == 4
    assert history.validation[-1][1] < history.losses[0] - 0.5


def test_a_loss_that_is_not_finite_stops_training(data, tiny, tmp_path):
    with pytest.raises(WordByWordError, match="finite"):
        wordbyword.train(data, loss=lambda z, y: (0 * z.sum()).log(), out=tmp_path, **tiny)
    assert weights(wordbyword.load(tmp_path)).isfinite().all()


def test_an_interrupted_run_is_usable_and_resumes_to_the_same_weights(data, tiny, tmp_path):
    calls = []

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


class BagOfWords(Seq2Seq):
    def __init__(self, source_size, target_size, width):
        super().__init__()
        self.source = torch.nn.EmbeddingBag(source_size, width, padding_idx=PAD)
        self.target = torch.nn.Embedding(target_size, width)
        self.out = torch.nn.Linear(width, target_size)

    def encode(self, source):
        return {"bag": self.source(source)}

    def decode(self, tokens, state):
        return self.target(tokens) + state["bag"][:, None], state, None

    def project(self, features):
        return self.out(features)


def test_a_learners_class_trains_searches_and_reloads(data, tiny, tmp_path):
    mine = wordbyword.train(data, BagOfWords, out=tmp_path, **tiny)
    with pytest.raises(WordByWordError, match="model=BagOfWords"):
        wordbyword.load(tmp_path)
    again = wordbyword.load(tmp_path, "cpu", BagOfWords)
    assert again.translate("Tom is busy.", beam=3) == mine.translate("Tom is busy.", beam=3)


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"widht": 8}, "did you mean 'width'"),
        ({"dropout": 1.5}, "less than 1"),
        ({"preset": "lessons"}, "did you mean 'lesson'"),
        ({"model": "lstm"}, "choose from"),
        ({"model": "transformer", "heads": 5}, "multiple of heads"),
        ({"model": "transformer", "attention": "additive"}, "additive attention is for"),
        ({"heads": 2}, "heads would be ignored"),
        ({"model": "transformer", "bidirectional": False}, "bidirectional would be ignored"),
        ({"model": BagOfWords, "dropout": 0.1}, "dropout would be ignored"),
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
    config = preset_config(preset, transformer=False, synthetic=False)
    small, large = (
        config.total_steps(pairs * 11 // config.batch_tokens) for pairs in (500, 500_000)
    )
    assert 100 <= small < large <= 40_000


def test_orthogonalising_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(24, 8) * torch.logspace(0, 1, 8)))
    assert values.min() > 0.5 and values.max() < 1.3
