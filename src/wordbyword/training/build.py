"""From a config to an untrained model."""

import inspect

import torch

from wordbyword.errors import WordByWordError
from wordbyword.models.attention import AdditiveAttention, DotAttention
from wordbyword.models.encoder_decoder import EncoderDecoder
from wordbyword.models.ensemble import Ensemble
from wordbyword.models.interface import Seq2Seq
from wordbyword.models.transformer import Transformer
from wordbyword.settings import unknown
from wordbyword.training.config import Config

MODELS: dict[str, type[Seq2Seq]] = {
    "encoder-decoder": EncoderDecoder,
    "attention": DotAttention,
    "transformer": Transformer,
}
_SHAPE = ("width", "layers", "dropout", "bidirectional", "heads")


def model_class(config: Config) -> type[Seq2Seq]:
    if config.model not in MODELS:
        raise unknown("model", config.model, list(MODELS))
    if config.attention == "dot":
        return MODELS[config.model]
    if config.model != "attention":
        raise WordByWordError(
            f"additive attention is for the model 'attention', not {config.model!r}"
        )
    return AdditiveAttention


def ignored_settings(kind: type[Seq2Seq], config: Config, loss: str | None) -> dict[str, str]:
    """The settings that would make no difference to a run, each with the reason."""
    ignored = {name: f"{kind.__name__} has none" for name in _SHAPE if name not in _accepted(kind)}
    if config.model != "attention":
        ignored["attention"] = f"it is for the model 'attention', not {config.model!r}"
    if config.steps:
        ignored |= dict.fromkeys(["epochs", "min_steps", "max_steps"], "steps overrules it")
    if loss and loss != "unrecorded":
        ignored["label_smoothing"] = "it belongs to the built-in loss"
    return ignored


def _accepted(kind: type) -> set[str]:
    parameters = inspect.signature(kind).parameters
    passes_on = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return set(parameters) | (_accepted(kind.__mro__[1]) if passes_on else set())


def build_model(kind: type[Seq2Seq], config: Config, *vocabulary_sizes: int) -> Seq2Seq:
    """Make a model from the config's seed, giving it those settings that its class names."""
    accepted = _accepted(kind)
    if "heads" in accepted and config.width % config.heads:
        raise WordByWordError(f"width={config.width} must be a multiple of heads={config.heads}")
    with torch.random.fork_rng(devices=[]):  # loading a run should not reseed its caller
        torch.default_generator.manual_seed(config.seed)
        shape = {name: getattr(config, name) for name in _SHAPE if name in accepted}
        members = [kind(*vocabulary_sizes, **shape) for _ in range(config.members)]
    return Ensemble(members) if config.members > 1 else members[0]
