import inspect
import math
import re
from collections import Counter

import jupytext
import numpy as np
import pytest
import sacrebleu
import torch
from torch.nn import functional as F

from wordbyword.teaching import check, hint, solution, yours
from wordbyword.teaching.exercise import EXERCISES


def _soft(z):
    return np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None])


def _autograd(W1, W2, v, w):
    W1, W2 = (torch.tensor(W, requires_grad=True) for W in (W1, W2))
    a = W1[v]
    loss = F.cross_entropy(a.tanh() @ W2, torch.tensor(w), reduction="sum")
    return loss, *torch.autograd.grad(loss, (a, W2, W1))


def _descend(W1, W2, v, w):
    *_, d_W2, d_W1 = _autograd(W1, W2, v, w)
    return W1 - 0.5 * d_W1.numpy(), W2 - 0.5 * d_W2.numpy()


def _gru(from_x, from_h, h):
    D = h.shape[1]
    gates = 1 / (1 + torch.exp(-from_x - from_h))
    n = torch.tanh(from_x[:, 2 * D :] + gates[:, :D] * from_h[:, 2 * D :])
    return n + gates[:, D : 2 * D] * (h - n)


def _greedy(scores, limit, last=2):
    best = scores[last].argmax()
    return [] if best == 3 or not limit else [best, *_greedy(scores, limit - 1, best)]


def _extend(totals, log_p):
    K, V = log_p.shape[1:]
    rows = [
        sorted(((t[k] + p[k][v], k, v) for k in range(K) for v in range(V)), reverse=True)[:K]
        for t, p in zip(totals.tolist(), log_p.tolist())
    ]
    return tuple(torch.tensor(rows).unbind(-1))


def _grams(tokens, n):
    return Counter(zip(*(tokens[i:] for i in range(n))))


ANOTHER_WAY = {
    "count_pairs": lambda v, w, size: np.eye(size, dtype=int)[v].T @ np.eye(size, dtype=int)[w],
    "smoothed_table": lambda c, k: [
        [(n + k) / (sum(row) + k * len(row)) for n in row] for row in c
    ],
    "perplexity_of": lambda p: math.prod(p) ** (-1 / len(p)),
    "softmax_rows": _soft,
    "gradients": lambda *arguments: _autograd(*arguments)[:3],
    "descend": _descend,
    "learned_log_probabilities": lambda W1, W2: torch.tensor(np.tanh(W1) @ W2).log_softmax(1),
    "rnn_step": lambda x, h, W, U: (torch.cat([x, h], 1) @ torch.cat([W, U])).tanh(),
    "gru_step": _gru,
    "last_states": lambda outputs, lengths: torch.stack(
        [o[n - 1] for o, n in zip(outputs, lengths)]
    ),
    "clean": lambda s: " ".join(
        "".join(c if c.isalnum() or c in ".!?" else " " for c in s.lower()).split()
    ),
    "known_words": lambda train, test: sorted({word for word in train if train.count(word) > 1}),
    "encode": lambda tokens, ids: torch.tensor([ids.setdefault(t, 1) for t in tokens]),
    "leaked": lambda train, test: [
        s for s, _ in test if any(s.upper() == t.upper() for t, _ in train)
    ],
    "decoder_rows": lambda ids, w: [([2] + ids + [0] * w)[:w], (ids + [3] + [0] * w)[:w]],
    "reverse_sentences": lambda ids: [
        sorted(row, key=lambda i: i == 0) for row in ids.flip(1).tolist()
    ],
    "summarise": lambda memory, mask: torch.stack([m[k].mean(0) for m, k in zip(memory, mask)]),
    "output_shape": lambda source, target, width: torch.nn.Linear(width, target).weight.T.shape,
    "masked_loss": lambda z, y: F.cross_entropy(z.flatten(0, 1), y.flatten(), ignore_index=0),
    "greedy": _greedy,
    "score": lambda q, k: torch.einsum("btd,bsd->bts", q, k) * q.shape[2] ** -0.5,
    "attention_weights": lambda s, m: F.normalize(s.exp() * m[:, None], p=1, dim=2),
    "additive_score": lambda q, keys, W, U, v: [v.dot((q @ W + k @ U).tanh()) for k in keys],
    "extend": _extend,
    "clipped_matches": lambda h, r, n: sum((_grams(h, n) & _grams(r, n)).values()),
    "chinese_bleu": lambda h, r: sacrebleu.BLEU(trg_lang="zh").corpus_score(h, [r]).score,
    "paired_differences": lambda a, b, draws: [np.mean((b - a)[draw]) for draw in draws],
    "dropout": lambda x, noise, p, training: (
        torch.where(noise < p, 0, x / (1 - p)) if training else x
    ),
    "nearest": lambda v, word: np.argsort(v @ v[word] / np.sqrt((v**2).sum(1)))[-2],
    "self_attention": lambda x, q, k, v: F.scaled_dot_product_attention(x @ q, x @ k, x @ v),
    "split_heads": lambda x, heads: torch.stack(x.chunk(heads, -1), dim=1),
    "may_look": lambda new, total: torch.ones(total, total).tril()[-new:].bool(),
    "pair_counts": lambda counts: sum(
        (_grams(w, 2) for w, n in counts.items() for _ in range(n)), Counter()
    ),
    "merge": lambda pieces, pair: " ".join(pieces).replace(" ".join(pair), "".join(pair)).split(),
    "fair_test": lambda seen, new: tuple(s for s in new if s.upper() not in map(str.upper, seen)),
    "output_limit": lambda length, longest: 10 + length * 6,
}
NAMES = list(EXERCISES)
MISTAKES = [(name, i) for name in NAMES for i in range(len(EXERCISES[name].mistakes))]


@pytest.fixture(scope="module")
def lessons(root):
    """For each exercise: its stub, and the names that its lesson has imported."""
    found = {}
    for path in sorted(root.glob("lessons/[0-9]*.py")):
        cells = [cell for cell in jupytext.read(path).cells if cell.cell_type == "code"]
        stubs = [cell.source for cell in cells if "exercise" in cell.metadata.get("tags", [])]
        assert len(stubs) >= 3, path.name
        namespace = {}
        exec(
            "\n".join(re.findall(r"(?m)^(?:import|from) (?:[^(\n]|\([^)]*\))*", cells[1].source)),
            namespace,
        )
        for stub in stubs:
            name = re.search(r"check\((\w+)\)", stub)[1]
            exec(stub, namespace)
            found[name] = namespace[name], namespace
    return found


@pytest.mark.parametrize("name", NAMES)
def test_the_stub_is_not_attempted_and_the_solution_passes_when_pasted(name, lessons):
    stub, namespace = lessons[name]
    assert check(stub).status == "not attempted"
    pasted = dict(namespace)
    exec(EXERCISES[name].worked_solution(), pasted)
    assert check(pasted[name]).status == "passed"
    assert list(inspect.signature(stub).parameters) == list(
        inspect.signature(pasted[name]).parameters
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_right_answer_written_another_way_passes(name):
    assert check(ANOTHER_WAY[name], name).status == "passed"


@pytest.mark.parametrize("name, i", MISTAKES)
def test_each_mistake_gets_its_own_diagnosis(name, i, capsys):
    diagnosis, mistake = list(EXERCISES[name].mistakes.items())[i]
    verdict = check(mistake, name)
    assert not verdict and "expected = " in verdict.example and "got = " in verdict.example
    if EXERCISES[name].bug_hunt and i == 0:  # the planted bug is named only on request
        hint(name)
        assert "still there" in verdict.message and diagnosis[:20] in capsys.readouterr().out
    else:
        assert diagnosis in verdict.message


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("result", [None, "<b>", object(), np.zeros((2, 2)), {1: np.ones(2)}])
def test_nonsense_fails_without_a_traceback(name, result):
    verdict = check(lambda *_: result, name)
    assert verdict.status == "failed" and verdict._repr_html_().count("<b>") == 1


def test_a_learners_error_is_shown_at_their_line():
    def score(queries, keys):
        return queries.nope

    assert "AttributeError at `return queries.nope`" in check(score).message
    assert "did you mean 'score'" in check(score, "scores").message


def test_a_real_run_gets_the_learners_function_only_if_it_passes(capsys):
    def output_limit(a, b):
        return 6 * a + offset

    offset = 10
    assert yours(output_limit) is output_limit
    offset = 0
    assert yours(output_limit) is EXERCISES["output_limit"].solution
    solution("output_limit")
    assert "def output_limit" in capsys.readouterr().out
