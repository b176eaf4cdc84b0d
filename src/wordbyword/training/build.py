"""From a model's name or class, a preset and settings, to a config, a model and an optimiser."""

import inspect
from typing import Any

import torch
from torch import nn

from wordbyword.errors import WordByWordError
from wordbyword.models import classic, tuned_gru
from wordbyword.models.ensemble import Ensemble, members_of
from wordbyword.models.gpt import GPT, PromptedGPT
from wordbyword.models.language_model import LanguageModel
from wordbyword.models.transformer import Transformer
from wordbyword.settings import unknown
from wordbyword.training.config import SHAPE, Config, bearing_on, preset_values
from wordbyword.training.devices import choose_precision
from wordbyword.training.encoder import insert_encoder, weights_to_tune
from wordbyword.training.muon import Muon, parameter_groups
from wordbyword.training.randomness import seeded

Model = str | type[nn.Module] | nn.Module  # a name, a class of your own, or a model that is built
# For each name, its class for each kind of attention.
MODELS: dict[str, dict[str | None, type[nn.Module]]] = {
    "classic": {None: classic.ClassicEncoderDecoder},
    "classic-attention": {
        "dot": classic.ClassicDotAttention,
        "additive": classic.ClassicAdditiveAttention,
    },
    "encoder-decoder": {None: tuned_gru.EncoderDecoder},
    "attention": {"dot": tuned_gru.DotAttention, "additive": tuned_gru.AdditiveAttention},
    "transformer": {None: Transformer},
    "gpt": {None: PromptedGPT},
}
LANGUAGE_MODELS: dict[str, dict[str | None, type[nn.Module]]] = {
    "gru": {None: LanguageModel},
    "gpt": {None: GPT},
}
_FAMILIES = {
    tuned_gru.EncoderDecoder: "gru",
    Transformer: "transformer",
    PromptedGPT: "gpt",
    GPT: "gpt",
    classic.ClassicEncoderDecoder: "classic",
    classic.ClassicDotAttention: "classic",
}
# What a preset gives to each of our constructors, and so to any class that inherits one.
_SHAPES: dict[object, tuple[str, ...]] = {
    classic.ClassicEncoderDecoder.__init__: ("width",),
    classic.ClassicDotAttention.__init__: ("width",),
    classic.ClassicAdditiveAttention.__init__: ("width",),
    tuned_gru.EncoderDecoder.__init__: ("width", "layers", "dropout", "bidirectional"),
    Transformer.__init__: ("width", "layers", "dropout", "heads"),
    PromptedGPT.__init__: ("width", "layers", "dropout", "heads", "positions"),
    GPT.__init__: ("width", "layers", "dropout", "heads", "positions"),
    LanguageModel.__init__: ("width", "dropout"),
}


def named_class(config: Config, translates: bool) -> type[nn.Module] | None:
    """None if the config names a class that is not ours."""
    return (MODELS if translates else LANGUAGE_MODELS).get(config.model, {}).get(config.attention)


def configure(
    model: Model,
    preset: str,
    settings: dict[str, Any],
    *,
    synthetic: bool = False,
    own_loss: bool = False,
    usual: dict[str, Any] | None = None,
    names: dict[str, dict[str | None, type[nn.Module]]] = MODELS,
) -> Config:
    """The preset, changed by `usual` and then by the user's `settings`."""
    values: dict[str, Any]
    ignored, own = {}, {}
    if isinstance(model, str):
        if model not in names:
            raise unknown("model", model, list(names))
        attention, kind = next(iter(names[model].items()))
        values = {"model": model, "attention": attention}
        if attention is None:
            ignored["attention"] = f"the model {model!r} has no choice of it"
    else:
        kind = model if isinstance(model, type) else type(model)
        if not issubclass(kind, nn.Module):
            raise WordByWordError(f"model must be a name, or an nn.Module or its class: {model!r}")
        values = {"model": kind.__name__}
        if model is kind and kind.__init__ not in _SHAPES:
            ours = set(Config.model_fields) - {"attention", "arguments"}
            own = {name: value for name, value in settings.items() if name not in ours}
            settings = {name: value for name, value in settings.items() if name in ours}
        ignored["attention"] = f"{kind.__name__} has no choice of it"

    if isinstance(model, nn.Module):
        ignored |= dict.fromkeys(
            [*SHAPE, "members", "encoder", "encoder_layers"], "the model is built already"
        )
    else:
        taken = _SHAPES.get(kind.__init__) or [*settings, *_required(kind)]
        ignored |= {name: f"{kind.__name__} has none" for name in SHAPE if name not in taken}
    member = type(members_of(model)[0]) if isinstance(model, nn.Module) else kind
    family = next((name for base, name in _FAMILIES.items() if issubclass(member, base)), None)
    values = preset_values(preset, family, synthetic) | (usual or {}) | values
    if "epochs" in settings:  # the preset's bounds are for its own
        del values["min_steps"], values["max_steps"]
    values = bearing_on(Config(**values | settings), settings, own_loss, ignored)
    values["arguments"] = None if isinstance(model, nn.Module) else own
    config = Config(**values)
    if "layers" in _SHAPES.get(kind.__init__, ()) and config.width:
        heads, pairs = config.heads or 1, 2 if config.positions == "rotary" else 1
        for name, factor in (("", 2), ("heads=", heads), ("twice the heads, ", pairs * heads)):
            if config.width % factor:
                raise WordByWordError(f"width={config.width} must be a multiple of {name}{factor}")
    return config


def build_model(model: Model | None, config: Config, *vocabulary_sizes: int) -> nn.Module:
    """Make the config's model from its seed, unless `model` is one already."""
    if isinstance(model, nn.Module):
        return model
    kind = model if isinstance(model, type) else named_class(config, len(vocabulary_sizes) == 2)
    assert kind is not None
    arguments = config.for_constructor()
    try:
        with seeded(config.seed):
            members = [kind(*vocabulary_sizes, **arguments) for _ in range(config.members)]
            if config.encoder:
                insert_encoder(members, vocabulary_sizes[0], config.encoder_layers)
    except TypeError as error:
        call = [*map(str, vocabulary_sizes), *(f"{k}={v!r}" for k, v in arguments.items())]
        raise WordByWordError(f"{kind.__name__}({', '.join(call)}) failed: {error}") from error
    return Ensemble(members) if config.members > 1 else members[0]


def build_optimizer(model: nn.Module, config: Config) -> torch.optim.Optimizer:
    pretrained = weights_to_tune(model, config.encoder_rate > 0) if config.encoder else []
    tuned = {"params": pretrained, "lr": config.encoder_rate, "weight_decay": 0, "muon": False}
    more: list[dict[str, Any]] = [tuned] if pretrained else []
    if config.optimizer == "muon":
        precision = choose_precision(config.precision, next(model.parameters()).device)
        return Muon(
            parameter_groups(model, config.learning_rate, pretrained, config.decay_vectors) + more,
            lr=config.matrix_rate,
            weight_decay=config.weight_decay,
            precision=torch.bfloat16 if precision == torch.bfloat16 else torch.float32,
        )
    decay = config.weight_decay if config.optimizer == "adamw" else 0  # with none, it is Adam
    apart = set(pretrained)
    groups = [{"params": [p for p in model.parameters() if p not in apart]}, *more]
    return torch.optim.AdamW(groups, config.learning_rate, weight_decay=decay, fused=True)


def _required(kind: type) -> list[str]:
    """A class of your own keeps its defaults. The preset fills in only what has none."""
    return [name for name, p in inspect.signature(kind).parameters.items() if p.default is p.empty]
