"""Lesson 02b."""

from collections.abc import Iterable
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from wordbyword.teaching import probing
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import extreme, some, tensor
from wordbyword.teaching.exercises.neural_bigram import network
from wordbyword.teaching.probing import built, close

Loader = Iterable[tuple[Tensor, Tensor]]


def mean_nll(logits: Tensor, targets: Tensor) -> Tensor:
    log_p = logits.log_softmax(dim=-1)  # (N, V)
    return -log_p[torch.arange(len(targets)), targets].mean()


def _predictions(random: Generator, n: int) -> tuple[Any, ...]:
    size = some(random, n + 2, 2)
    return tensor(random, n, size) * extreme(n), torch.from_numpy(random.integers(size, size=n))


Exercise(
    mean_nll,
    _predictions,
    "logits.log_softmax(dim=-1), then lesson 00's pick, then a mean and a minus sign.",
    {
        "that is the sum: take the mean": lambda z, y: mean_nll(z, y) * len(y),
        "[:, targets] takes every target in every row: index the rows with torch.arange": (
            lambda z, y: -z.log_softmax(-1)[:, y].mean()
        ),
        "the minus sign is missing": lambda z, y: -mean_nll(z, y),
        "softmax runs down the columns: use dim=-1": lambda z, y: F.nll_loss(z.log_softmax(0), y),
        "a tiny probability rounds to 0 before you take its logarithm: use log_softmax": (
            lambda z, y: F.nll_loss(z.softmax(-1).log(), y)
        ),
    },
    gradients=True,
)


def autograd_gradients(W1: Tensor, W2: Tensor, previous: Tensor, following: Tensor) -> Any:
    logits = torch.tanh(W1[previous]) @ W2
    loss = F.cross_entropy(logits, following)
    loss.backward()
    return W1.grad, W2.grad


def _tensors(random: Generator, n: int) -> tuple[Any, ...]:
    W1, W2, previous, following = map(torch.tensor, network(random, n))
    return W1.float().requires_grad_(), W2.float().requires_grad_(), previous, following


Exercise(
    autograd_gradients,
    _tensors,
    "Compute the logits and the loss, call loss.backward(), and return the two .grad tensors.",
    {
        "backward() was never called, so there are no gradients yet": lambda *_: (None, None),
        "softmax is applied twice: cross_entropy wants raw logits": lambda W1, W2, v, w: (
            torch.autograd.grad(F.cross_entropy((W1[v].tanh() @ W2).softmax(-1), w), (W1, W2))
        ),
        "these are the gradients of the summed loss, and this time we want the mean": (
            lambda *a: [g * len(a[2]) for g in autograd_gradients(*a)]
        ),
    },
    parts=["the gradient for W1", "the gradient for W2"],
)


class BigramModel(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, width)  # W1
        self.output = nn.Linear(width, size)  # W2, and a bias

    def forward(self, previous: Tensor) -> Any:
        return self.output(torch.tanh(self.embedding(previous)))  # (N,) to (N, D) to (N, V)


_PREVIOUS, _FOLLOWING = torch.tensor([2, 4, 11, 5, 4]), torch.tensor([4, 5, 3, 11, 5])


def gives_logits(kind: Any) -> None:
    """it gives a row of `size` logits for each id"""
    for size, width in [(12, 4), (30, 7)]:
        probing.assert_logits(built(kind, size, width)(_PREVIOUS % 12 + size - 12), (5, size))
    sizes = [probing.size_of(built(kind, 12, width)) for width in (4, 7)]
    assert sizes[0] < sizes[1], "The argument `width` is ignored."


def trains_every_weight(kind: Any) -> None:
    """the gradient reaches every weight"""
    model = built(kind, 12, 4)
    probing.assert_every_weight_learns(model, model(_PREVIOUS))


def is_the_bigram_network(kind: Any) -> None:
    """given the same weights, it computes what lesson 02's network does"""
    theirs, ours = built(kind, 12, 4), BigramModel(12, 4)
    probing.give_like_weights(4, theirs, ours)
    assert close(theirs(_PREVIOUS), ours(_PREVIOUS)), (
        "It should be an embedding, then tanh, then a linear layer, with nothing after that."
    )


Exercise(
    BigramModel,
    hint="__init__ stores an nn.Embedding(size, width) and an nn.Linear(width, size) on self. "
    "forward calls the first, then torch.tanh, then the second.",
    behaviours=[gives_logits, trains_every_weight, is_the_bigram_network],
)


def train_epoch(model: nn.Module, loader: Loader, optimizer: Any) -> list[float]:
    model.train()
    losses = []
    for previous, following in loader:
        optimizer.zero_grad()
        loss = F.cross_entropy(model(previous), following)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def _batches() -> Any:
    """Of 7, 7 and 3 examples."""
    return DataLoader(TensorDataset(*torch.randint(12, (2, 17))), batch_size=7)


def _loss(model: nn.Module, batch: tuple[Tensor, Tensor]) -> Tensor:
    return F.cross_entropy(model(batch[0]), batch[1])


def _one_epoch(answer: Any) -> tuple[Any, list[probing.Step], torch.optim.Optimizer]:
    model, batches = BigramModel(12, 4).eval(), _batches()
    optimizer = torch.optim.SGD(model.parameters(), 0.3)
    return *probing.watched(
        lambda: answer(model, batches, optimizer), model, batches, _loss
    ), optimizer


def steps_once_a_batch(answer: Any) -> None:
    """it takes one step for each batch, on that batch's gradient alone"""
    _, steps, optimizer = _one_epoch(answer)
    probing.assert_sound(steps, 3, 1)
    assert steps[0].optimizer is optimizer, "Use the optimiser that you are given."


def reports_its_losses(answer: Any) -> None:
    """it returns each step's loss, as a plain number"""
    probing.assert_reports(*_one_epoch(answer)[:2])


Exercise(
    train_epoch,
    hint="Inside `for previous, following in loader:` go zero_grad, the loss, backward, step, "
    "and losses.append(loss.item()).",
    behaviours=[steps_once_a_batch, reports_its_losses],
)


def validation_loss(model: nn.Module, loader: Loader) -> float:
    model.eval()
    total, count = 0.0, 0
    with torch.no_grad():
        for previous, following in loader:
            total += F.cross_entropy(model(previous), following).item() * len(following)
            count += len(following)
    return total / count


def weighs_every_token_alike(answer: Any) -> None:
    """it gives the mean loss over all the examples, as a plain number"""
    model, batches = BigramModel(12, 4), _batches()
    each = torch.stack([_loss(model, batch) for batch in batches]).detach()
    got = answer(model, batches)
    assert isinstance(got, float), "Return a plain number: use .item()."
    assert abs(got - each.mean()) > 1e-5, (
        "That is the mean of the batches' means, which gives a small batch too much say."
    )
    wanted = each @ torch.tensor([7.0, 7, 3]) / 17
    assert abs(got - wanted) < 1e-4, f"It gives {got:.3f} where the mean loss is {wanted:.3f}."


def only_looks(answer: Any) -> None:
    """it runs in eval mode, and keeps no record for autograd"""
    model, seen = BigramModel(12, 4), []
    model.register_forward_hook(lambda m, _, out: seen.append((m.training, out.requires_grad)))
    answer(model, _batches())
    assert not any(training for training, _ in seen), "Call model.eval() first."
    assert not any(recorded for _, recorded in seen), "Run the model under torch.no_grad()."


Exercise(
    validation_loss,
    hint="Add up each batch's mean loss times its length, and divide by the number of examples.",
    behaviours=[weighs_every_token_alike, only_looks],
)
