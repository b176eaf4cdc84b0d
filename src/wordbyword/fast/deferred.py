"""An output layer that puts off its work, so that the loss can do just the part that it needs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordbyword.fast.layers import Linear


class Deferred(Tensor):
    """Logits that have not been computed. To any use but the loss's, they are the real ones."""

    layer: nn.Linear
    input: Tensor

    @cached_property
    def computed(self) -> Tensor:
        with torch.enable_grad():
            return F.linear(self.input, self.layer.weight, self.layer.bias)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def real(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(real, value))
            return value.computed if isinstance(value, Deferred) else value

        return func(*real(args), **{name: real(value) for name, value in (kwargs or {}).items()})


def is_untouched(logits: Tensor) -> TypeGuard[Deferred]:
    return isinstance(logits, Deferred) and "computed" not in vars(logits)


class _Deferring(Linear):
    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return super().forward(x)
        logits = torch.empty(0).as_subclass(Deferred)
        logits.layer, logits.input = self, x
        return logits


def output_layer(model: nn.Module, predict: Callable[[], Tensor]) -> nn.Linear | None:
    """The model's linear layer whose result is just what `predict` returns, if there is one."""
    with deferring([layer for layer in model.modules() if type(layer) is Linear]):
        logits = predict()
    return logits.layer if is_untouched(logits) else None


@contextmanager
def deferring(layers: Sequence[nn.Linear]) -> Iterator[None]:
    for layer in layers:
        layer.__class__ = _Deferring
    try:
        yield
    finally:
        for layer in layers:
            layer.__class__ = Linear
