"""Train a language model, with the translators' loop."""

from typing import Any

from torch import nn

from wordbyword.errors import WordByWordError
from wordbyword.text.dataset import Example
from wordbyword.text.monolingual import Text
from wordbyword.text.split import Splits
from wordbyword.training.build import (
    LANGUAGE_MODELS,
    Model,
    build_model,
    build_optimizer,
    configure,
)
from wordbyword.training.config import Config
from wordbyword.training.devices import choose_device
from wordbyword.training.dry_run import check_language_model
from wordbyword.training.loop import History, fit

# Label smoothing is off: it would cost perplexity.
_USUAL = {"label_smoothing": 0, "weight_decay": 0.05, "matrix_rate": 0.02}


def fit_language_model(
    text: Text, model: Model = "gru", device: str = "auto", progress: bool = True, **settings: Any
) -> tuple[nn.Module, Config, History]:
    if not (text.train and text.validation):
        raise WordByWordError(f"{text.name} has too few sentences to train and validate on")
    config = configure(model, "quick", settings, usual=_USUAL, names=LANGUAGE_MODELS)
    if translators_only := sorted({"keep_numbers", "encoder", "judging"} & set(settings)):
        raise WordByWordError(f"{translators_only[0]} would be ignored: it is for translators")
    if config.members > 1:
        raise WordByWordError("members would be ignored: ensembles are of translators")
    network = build_model(model, config, len(text.vocabulary)).to(choose_device(device))
    check_language_model(network, len(text.vocabulary))
    data = Splits(as_examples(text.train), as_examples(text.validation), [])
    optimizer = build_optimizer(network, config)
    return network, config, fit(network, data, optimizer, progress=progress, **config.for_loop())


def as_examples(sentences: list[list[int]]) -> list[Example]:
    """Batches hold pairs, so each sentence gets an empty source."""
    return [([], sentence) for sentence in sentences]
