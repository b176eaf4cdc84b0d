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


def build_model(kind: type[Seq2Seq], config: Config, *vocabulary_sizes: int) -> Seq2Seq:
    """Make a model from the config's seed, giving it those settings that its class names."""
    accepted = inspect.signature(kind).parameters
    if any(p.kind is p.VAR_KEYWORD for p in accepted.values()):  # it passes its settings on
        accepted = inspect.signature(kind.__mro__[1]).parameters
    if "heads" in accepted and config.width % config.heads:
        raise WordByWordError(f"width={config.width} must be a multiple of heads={config.heads}")
    with torch.random.fork_rng(devices=[]):  # loading a run should not reseed its caller
        torch.default_generator.manual_seed(config.seed)
        shape = {name: getattr(config, name) for name in _SHAPE if name in accepted}
        members = [kind(*vocabulary_sizes, **shape) for _ in range(config.members)]
    return Ensemble(members) if config.members > 1 else members[0]
