"""Lesson 03."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wordbyword.models.classic import last_states
from wordbyword.teaching import probing
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import extreme, mask, some, tensor
from wordbyword.teaching.probing import built, close


def rnn_step(x: Tensor, h: Tensor, W: Tensor, U: Tensor) -> Tensor:
    return torch.tanh(x @ W + h @ U)


def _recurrence(random: Generator, n: int) -> tuple[Any, ...]:
    batch, inputs = some(random, n), some(random, n + 1)
    return tuple(tensor(random, *s) for s in [(batch, inputs), (batch, n), (inputs, n), (n, n)])


Exercise(
    rnn_step,
    _recurrence,
    "Two matrix products, one sum, and one torch.tanh around it all.",
    {
        "the old state is ignored, so nothing is remembered": lambda x, h, W, U: (x @ W).tanh(),
        "tanh is missing, so the state can grow without limit": lambda x, h, W, U: x @ W + h @ U,
        "tanh goes around the whole sum": lambda x, h, W, U: (x @ W).tanh() + h @ U,
        "* multiplies entry by entry: the matrix product is @": (
            lambda x, h, W, U: (x @ W + h * U).tanh()
        ),
        "U is transposed": lambda x, h, W, U: rnn_step(x, h, W, U.T),
    },
    gradients=True,
)


def gru_step(from_x: Tensor, from_h: Tensor, h: Tensor) -> Tensor:
    x_r, x_u, x_n = from_x.chunk(3, dim=-1)
    h_r, h_u, h_n = from_h.chunk(3, dim=-1)
    r = torch.sigmoid(x_r + h_r)  # how much of the past the candidate may see
    u = torch.sigmoid(x_u + h_u)  # how much of the old state to keep
    n = torch.tanh(x_n + r * h_n)
    return u * h + (1 - u) * n


def _gates(random: Generator, n: int) -> tuple[Any, ...]:
    batch = some(random, n)
    from_x, from_h = tensor(random, 2, batch, 3 * n).unbind()
    return from_x * extreme(n), from_h.clone(), tensor(random, batch, n)


def _gru_with(candidate: Any, blend: Any = torch.lerp) -> Any:
    def step(from_x: Tensor, from_h: Tensor, h: Tensor) -> Any:
        r, u, _ = (from_x + from_h).sigmoid().chunk(3, dim=-1)
        return blend(candidate(from_x.chunk(3, -1)[2], from_h.chunk(3, -1)[2], r), h, u)

    return step


Exercise(
    gru_step,
    _gates,
    "Each gate is torch.sigmoid of its two parts added. The reset gate multiplies h_n alone.",
    {
        "u and 1 - u are swapped: u is the share of the old state that is kept": (
            _gru_with(lambda x, h, r: (x + r * h).tanh(), lambda n, h, u: torch.lerp(h, n, u))
        ),
        "the reset gate multiplies h itself, but it should multiply the product h_n": (
            lambda x, y, h: gru_step(x, torch.cat([y[:, : -h.shape[1]], h], dim=1), h)
        ),
        "the reset gate is never used": _gru_with(lambda x, h, r: (x + h).tanh()),
        "the reset gate multiplies the input's part too, but it gates only the state's": (
            _gru_with(lambda x, h, r: (r * (x + h)).tanh())
        ),
        "the candidate needs tanh, not sigmoid: a state may be negative": (
            _gru_with(lambda x, h, r: (x + r * h).sigmoid())
        ),
    },
    gradients=True,
)

Exercise(
    last_states,
    lambda random, n: (tensor(random, n, n + 1, some(random, 3)), mask(random, n, n + 1).sum(1)),
    "Index with two tensors: torch.arange(len(outputs)) for the sentence, another for "
    "the position.",
    {
        "you took the last column, which for a short sentence is the state after its padding": (
            lambda outputs, lengths: outputs[:, -1]
        ),
        "off by one: a sentence of length n ends at position n - 1": (
            lambda outputs, lengths: last_states(outputs, lengths + 1)
        ),
        "every sentence got every length: index the first axis with torch.arange, not ':'": (
            lambda outputs, lengths: outputs[:, lengths - 1]
        ),
    },
    gradients=True,
)


class RecurrentLanguageModel(nn.Module):
    def __init__(self, size: int, width: int, layer: Any = nn.GRU) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, width)
        self.recurrent = layer(width, width, batch_first=True)
        self.output = nn.Linear(width, size)

    def forward(self, tokens: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        outputs, state = self.recurrent(self.embedding(tokens), state)  # (B, T, D)
        return self.output(outputs), state  # (B, T, V)


_TOKENS = torch.tensor([[2, 4, 5, 6, 7, 3], [2, 8, 5, 6, 9, 11]])


def gives_logits_and_a_state(kind: Any) -> None:
    """it gives logits (B, T, size) and a state, with whichever layer it is given"""
    for size, width, layer in [(12, 8, nn.GRU), (20, 5, nn.RNN), (12, 6, nn.LSTM)]:
        model = built(kind, size, width, layer)
        result = model(_TOKENS + size - 12)
        assert isinstance(result, tuple) and len(result) == 2, "Return the logits, and the state."
        probing.assert_logits(result[0], (2, 6, size))
        found = [vars(part)["hidden_size"] for part in model.modules() if isinstance(part, layer)]
        assert found, "The argument `layer` is ignored. Call it, as you would call nn.GRU."
        assert width in found, "The recurrent layer's state should have `width` numbers."


def reads_from_the_left(kind: Any) -> None:
    """a prediction depends on the earlier tokens of its own row, and on nothing else"""
    model = built(kind, 12, 8, nn.GRU)
    before, after = model(_TOKENS)[0], model(_TOKENS.index_fill(1, torch.tensor(2), 10))[0]
    assert close(before[1], model(_TOKENS[1:])[0][0]), (
        "One row's logits depend on another row. Give the layer batch_first=True."
    )
    assert close(before[:, :2], after[:, :2]), "A later token changes an earlier prediction."
    assert not close(before[:, 4], after[:, 4]), "It does not remember earlier tokens."


def carries_on_from_its_state(kind: Any) -> None:
    """given its own state back, it carries on where it left off"""
    for layer in (nn.GRU, nn.LSTM):
        model = built(kind, 12, 8, layer)
        state = model(_TOKENS[:, 2:4], model(_TOKENS[:, :2])[1])[1]
        assert close(model(_TOKENS[:, 4:], state)[0], model(_TOKENS)[0][:, 4:]), (
            "Pass `state` to the recurrent layer, and return the new state that it gives."
        )


def learns(kind: Any) -> None:
    """the gradient reaches every weight, and it can learn two sentences by heart"""
    model = built(kind, 12, 48, nn.GRU)
    probing.assert_every_weight_learns(model, model(_TOKENS)[0])
    probing.assert_memorises(model, lambda: model(_TOKENS[:, 1:-1])[0], _TOKENS[:, 2:])


Exercise(
    RecurrentLanguageModel,
    hint="It is BigramModel, with layer(width, width, batch_first=True) where tanh was. "
    "That layer takes the vectors and the state, and gives the outputs and the new state.",
    behaviours=[gives_logits_and_a_state, reads_from_the_left, carries_on_from_its_state, learns],
)
