"""Try a model on a tiny batch, so that a slip is explained before training and not after it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.errors import WordByWordError
from wordbyword.models.ensemble import members_of
from wordbyword.special_tokens import EOS, SOS, UNK
from wordbyword.text.batches import Batch
from wordbyword.training.randomness import seeded
from wordbyword.training.step import predict

S, T = 5, 4
SIZES = (3, 7)  # two, because another axis may be as long as one of them by chance


def check_translation_model(network: nn.Module, source_size: int, target_size: int) -> None:
    model = members_of(network)[0]
    name = type(model).__name__
    for method in ("encode", "decode", "project"):
        if not callable(getattr(model, method, None)):
            raise WordByWordError(f"{name} has no {method}: it needs encode, decode and project")
    with trying(model) as device:
        for size in SIZES:
            source = _ids(size, S, source_size - 1, device).flip(1)
            source[:, -1] = EOS
            state = _called(f"{name}.encode", model.encode, source)
            _check_state(state, size, f"{name}.encode")
            for length in (T, 1):  # as in training, then as in a search
                tokens = _ids(size, length, target_size - 1, device)
                result = _called(f"{name}.decode", model.decode, tokens, state)
                if not isinstance(result, tuple | list) or len(result) != 3:
                    raise WordByWordError(
                        f"{name}.decode must return three things: the features, the next state, "
                        "and attention weights or None"
                    )
                features, state, weights = result
                _check_state(state, size, f"{name}.decode")
                logits = _called(f"{name}.project", model.project, features)
                _check_logits(logits, (size, length, target_size), f"{name}.project")
                if weights is not None and _shape(weights) != (size, length, S):
                    raise WordByWordError(
                        f"{name}.decode gave attention weights of shape {_shape(weights)}, where "
                        f"(batch, target length, source length) is {size, length, S}"
                    )


def check_language_model(model: nn.Module, size: int) -> None:
    name = f"{type(model).__name__}.forward"
    with trying(model) as device:
        state: list[Any] = []
        for length in (T, 1):
            result = _called(name, model, _ids(SIZES[0], length, size - 1, device), *state)
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise WordByWordError(f"{name} must return two things: the logits and a state")
            _check_logits(result[0], (SIZES[0], length, size), name)
            state = [result[1]]


def probe(model: Any) -> list[float]:
    """A few logits for a fixed input. A model that is rebuilt rightly gives them again."""
    with trying(model) as device, torch.autocast(device.type, enabled=False):
        ids = torch.tensor([[SOS, UNK, EOS]], device=device)
        logits = predict(model, Batch(ids, ids, ids, ids.numel()))
    return [float(logit) for logit in logits[0, -1, :16]]


@contextmanager
def trying(model: nn.Module) -> Iterator[torch.device]:
    weight, modes = next(model.parameters(), None), [m.training for m in model.modules()]
    if weight is None:
        raise WordByWordError(f"{type(model).__name__} has no weights: make its layers in __init__")
    model.eval()
    try:
        with torch.no_grad(), seeded(0, weight.device):
            yield weight.device
    finally:
        for module, mode in zip(model.modules(), modes):
            module.training = mode


def _ids(batch: int, length: int, largest: int, device: torch.device) -> Tensor:
    return torch.tensor([[SOS] + [largest] * (length - 1)] * batch, device=device)


def _called(name: str, method: Callable[..., Any], first: Any, *more: Any) -> Any:
    try:
        return method(first, *more)
    except (RuntimeError, IndexError, ValueError, TypeError, KeyError, AttributeError) as error:
        advice = ". Is each embedding as large as its vocabulary?" * isinstance(error, IndexError)
        raise WordByWordError(
            f"{name} failed in a dry run, given shape {_shape(first)}: {error}{advice}"
        ) from error


def _check_state(state: Any, size: int, name: str, path: str = "state") -> None:
    if isinstance(state, dict | tuple | list):
        for key, inner in state.items() if isinstance(state, dict) else enumerate(state):
            _check_state(inner, size, name, f"{path}[{key!r}]")
    elif isinstance(state, Tensor):
        if state.shape[:1] != (size,):
            raise WordByWordError(
                f"{name} gave a {path} of shape {_shape(state)} for {size} sentences. The search "
                "reorders sentences, so every tensor must have the batch first. nn.GRU and nn.LSTM "
                "put the layers first: use .transpose(0, 1) on the way out, and again on the way in"
                ", or with one layer, state[0] and hidden[None]"
            )
    elif not isinstance(state, int | float | str | None):
        raise WordByWordError(
            f"{name} gave a {path} of type {type(state).__name__}. "
            "A state is a tensor, or a tuple or dictionary of them"
        )


def _check_logits(logits: Any, wanted: tuple[int, int, int], name: str) -> None:
    if _shape(logits) != wanted:
        raise WordByWordError(
            f"{name} gave logits of shape {_shape(logits)}, where (batch, length, size of the "
            f"target vocabulary) is {wanted}"
        )


def _shape(value: Any) -> object:
    return tuple(value.shape) if isinstance(value, Tensor) else type(value).__name__
