"""What `check` says of answers that go wrong in ways that any exercise can meet."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from wordbyword import WordByWordError
from wordbyword.models.classic import ClassicEncoderDecoder
from wordbyword.teaching import Exercise, check, marking, progress, solution, yours
from wordbyword.teaching.behaviours import TRANSLATES
from wordbyword.teaching.exercise import EXERCISES
from wordbyword.teaching.solutions import worked_solution


def ours(name):
    return EXERCISES[name].solution


def in_place(logits):
    logits -= logits.max(1, keepdims=True)
    return ours("softmax_rows")(logits)


def unwritten_helper(*_):
    raise NotImplementedError


def endless(*_):
    while True:
        try:  # noqa: SIM105
            sum(range(9))
        except Exception:
            pass


def sampled(scores, limit):
    return ours("greedy")(scores + torch.randn_like(scores), limit)


WRONG = [
    ("masked_loss", lambda z, y: ours("masked_loss")(z, y).item(), "a PyTorch tensor"),
    ("masked_loss", lambda z, y: torch.tensor(ours("masked_loss")(z, y).item()), "No gradient"),
    ("gru_step", lambda *a: ours("gru_step")(*a).numpy(), "a PyTorch tensor"),
    ("gru_step", lambda *a: torch.from_numpy(ours("gru_step")(*a).numpy()), "needs the gradients"),
    ("gru_step", lambda x, y, h: ours("gru_step")(x, y.detach(), h), "reaches `from_h`"),
    ("score", lambda q, k: ours("score")(q.double(), k.double()), "torch.float32"),
    ("extend", lambda *a: [part.tolist() for part in ours("extend")(*a)], "tensor of totals to be"),
    ("may_look", lambda length: ours("may_look")(length).float(), "torch.bool"),
    ("greedy", lambda *a: list(torch.tensor(ours("greedy")(*a))), "use .item()"),
    ("greedy", sampled, ""),
    ("softmax_rows", in_place, "overwrites `logits`"),
    (
        "softmax_rows",
        lambda z: ours("softmax_rows")(z - z.mean()) * np.exp(z) / np.exp(z),
        "overflowed",
    ),
    ("smoothed_table", lambda counts, k: ours("smoothed_table")(counts, 0.5), "differs"),
    ("decoder_rows", lambda ids, width: ours("decoder_rows")(ids, len(ids) + 3), "is read differs"),
    ("split_heads", lambda x, heads: ours("split_heads")(x, 2), ""),
    ("nearest", lambda vectors, word: ours("nearest")(vectors, 0), "differs"),
    ("clean", lambda s: " ".join(s.lower().replace(",", " ").split()), "differs"),
    ("last_states", lambda outputs, lengths: outputs[99], "raised IndexError"),
    ("gradients", lambda *a: (*ours("gradients")(*a)[:2], a[1]), "the gradient for W2 differs"),
    ("gradients", lambda *a: ours("gradients")(*a)[1:], "3 things"),
    ("score", lambda q, k: unwritten_helper(), "needs `unwritten_helper`"),
    ("score", lambda q, k: q.nope, "raised AttributeError at `"),
]


@pytest.mark.parametrize("name, answer, said", WRONG)
def test_a_wrong_answer_is_told_why(name, answer, said):
    verdict = check(answer, name)
    assert verdict.status == "failed" and said in verdict.message


@pytest.mark.parametrize("name", ["greedy", "greedy_decode"])
def test_an_answer_that_never_ends_is_stopped(name, monkeypatch):
    key = marking.key_of(EXERCISES[name])
    monkeypatch.setattr(marking, "CALL_SECONDS", 0.2)
    monkeypatch.setattr(marking, "BEHAVIOUR_SECONDS", 0.2)
    assert "never ends" in marking.mark(endless, key).message


@pytest.mark.parametrize("form", [set, sorted, tuple, lambda s: [x.lower() for x in s]])
def test_any_fair_form_of_the_leaks_passes(form):
    assert check(lambda *a: form(ours("leaked")(*a)), "leaked")


@pytest.mark.parametrize(
    "name, old, new, said",
    [
        (
            "ClassicEncoderDecoder",
            "last_states(memory, (source != PAD).sum(dim=1))",
            "memory[:, -1]",
            "Padding the source",
        ),
        ("ClassicEncoderDecoder", "(last[0], context)", "state", "return the new state"),
        (
            "ClassicEncoderDecoder",
            "2 * width, target_size",
            "2 * width, source_size",
            "target vocabulary",
        ),
        (
            "ClassicEncoderDecoder",
            "self.output(features)",
            "self.output(features).softmax(-1)",
            "probabilities",
        ),
        (
            "ClassicEncoderDecoder",
            "        self.output =",
            "        self.idle = nn.Linear(2, 2)\n        self.output =",
            "idle.weight",
        ),
        (
            "ClassicEncoderDecoder",
            "self.output(features)",
            "self.output(features).tanh()",
            "by heart",
        ),
        (
            "ClassicDotAttention",
            ".masked_fill(~mask[:, None], -torch.inf)",
            "",
            "Padding the source",
        ),
        ("Transformer", "causal_mask(length)\n", "causal_mask(length) | True\n", "copy the answer"),
        ("Transformer", "self.encoder = nn.ModuleList(", "self.encoder = list(", "does not list"),
        ("TranslationModel", "outputs, weights @ memory", "outputs, outputs", "never used"),
        (
            "ClassicDotAttention",
            "score(outputs,",
            "score(self.target_embedding(tokens),",
            "queries",
        ),
        ("ClassicEncoderDecoder", "return context, c", "return 0 * context, c", "first state"),
        ("ClassicAdditiveAttention", "None] + self.key", "None] * self.key", "to be added"),
        ("train_translator", "loss_function(model", "masked_loss(model", "`loss_function`"),
        ("Transformer", "weights[:, :, -new:]", "weights[:, :, :new]", "rows of the new tokens"),
        (
            "Transformer",
            "EncoderLayer(width, heads, dropout)",
            "EncoderLayer(width, heads, 0)",
            "Give",
        ),
        ("EncoderLayer", "x = x + self", "x += self", "not x += y"),
        ("train_epoch", "        optimizer.zero_grad()\n", "", "pile up"),
        ("train_translator", "loss.item()", "loss", "loss.item()"),
        ("train_translator", "epochs * len(loader)", "len(loader)", "all the epochs"),
    ],
)
def test_a_class_or_a_loop_is_told_what_it_does_wrong(name, old, new, said, lessons):
    source, namespace = worked_solution(EXERCISES[name]), dict(lessons[name][1])
    assert old in source
    exec(source.replace(old, new), namespace)
    verdict = check(namespace[name])
    assert said in verdict.message and "✗" in verdict.example


def test_where_there_is_a_gpu_an_answer_must_follow_its_inputs_there(monkeypatch, answers, lessons):
    namespace = dict(lessons["train_translator"][1])
    exec(worked_solution(EXERCISES["train_translator"]).replace(".to(device)", ""), namespace)

    class Model(ClassicEncoderDecoder):
        def project(self, features):
            return self.output(features + torch.zeros(features.shape))

    homebound = {
        "rnn_step": lambda x, h, W, U: ours("rnn_step")(x, h + torch.zeros(h.shape), W, U),
        "ClassicEncoderDecoder": Model,
        "train_translator": namespace["train_translator"],
    }
    assert all(check(answer, name) for name, answer in homebound.items())
    with monkeypatch.context() as patch:
        patch.setattr("wordbyword.teaching.attempt.gpu_present", lambda: True)
        for name, answer in homebound.items():
            assert "device" in check(answer, name).message
        for name in EXERCISES:
            assert check(answers[name], name), name


def test_a_bar_stands_in_for_its_list():
    wrapped = progress([3, 4])
    assert [*wrapped, wrapped[1], len(wrapped), wrapped.index(4)] == [3, 4, 4, 2, 1]


def test_a_real_run_gets_the_learners_answer_only_if_it_passes(capsys):
    def output_limit(a, b):
        return 6 * a + offset

    offset = 10
    assert yours(output_limit) is output_limit
    offset = 0
    stand_ins = yours(output_limit, "may_look")
    assert stand_ins == yours(*stand_ins) == (ours("output_limit"), ours("may_look"))
    assert capsys.readouterr().out.count("with your") == 2  # once, as HTML and as text
    solution("may_look")
    assert "def may_look(length):" in capsys.readouterr().out
    assert "did you mean 'score'" in check(output_limit, "scores").message


def test_checking_leaves_the_random_numbers_alone(answers):
    before = torch.get_rng_state()
    assert check(answers["BigramModel"]) and torch.equal(before, torch.get_rng_state())


def test_an_instructor_checks_a_class_by_behaviour(monkeypatch):
    monkeypatch.setitem(EXERCISES, "Deep", None)

    class Deep(ClassicEncoderDecoder):
        def __init__(self, source_size, target_size):
            super().__init__(source_size, target_size, 32)
            self.mix = nn.Linear(64, 64)

        def project(self, features):
            return self.output(F.relu(self.mix(features)))

    def has_a_hidden_layer(kind):
        """it has two linear layers"""
        assert sum(isinstance(m, nn.Linear) for m in kind(9, 9).modules()) == 2, "Add a layer."

    Exercise(Deep, behaviours=[*TRANSLATES, has_a_hidden_layer])
    assert "✓ it has two linear layers" in check(Deep).example
    assert check(ClassicEncoderDecoder, "Deep").message.startswith("Add a layer.")
    with pytest.raises(WordByWordError, match="inputs or behaviours"):
        Exercise(Deep)
