"""Every speed trick. Each is a drop-in for a plain twin, and is tested equal to it."""

from functools import partial

from torch import nn

from wordbyword.fast.cache import cached_decode
from wordbyword.fast.frozen import KNOWN, PretrainedEmbedding
from wordbyword.fast.gru import GRU
from wordbyword.fast.layers import Dropout, Embedding, Linear
from wordbyword.models import bert

_TWINS = {
    nn.GRU: GRU,
    nn.Dropout: Dropout,
    nn.Embedding: Embedding,
    nn.Linear: Linear,
    bert.PretrainedEmbedding: PretrainedEmbedding,
}
_PLAIN = {twin: plain for plain, twin in _TWINS.items()}


def accelerate(model: nn.Module, on: bool = True) -> None:
    """Swap a model's stock layers for their twins, or back. The weights keep their names.

    The loop and the search then use their own twins for this model too.
    """
    swaps: dict[type, type] = dict(_TWINS.items() if on else _PLAIN.items())
    for module in model.modules():
        module.__class__ = swaps.get(type(module), type(module))
        if twin := cached_decode(module):
            vars(module).pop("decode", None)
            if on:
                vars(module)["decode"] = partial(twin, module)
        vars(module).pop(KNOWN, None)
    vars(model)["_accelerated"] = on


def is_accelerated(model: nn.Module) -> bool:
    return bool(vars(model).get("_accelerated"))
