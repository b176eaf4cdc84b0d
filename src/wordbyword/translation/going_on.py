"""Go on from a trained run with new data: `train(data, init=run)`."""

import copy
from dataclasses import replace
from pathlib import Path

import torch

from wordbyword.errors import WordByWordError
from wordbyword.text.dataset import Dataset
from wordbyword.training.build import Model
from wordbyword.training.config import SHAPE, Config
from wordbyword.translation.held_out import fit_of
from wordbyword.translation.translator import Translator, load

_OF_THE_VOCABULARIES = ("script", "subwords", "min_count", "max_vocabulary")
_OF_THE_MODEL = {"model", "attention", "members", "encoder", "encoder_layers", "arguments", *SHAPE}


def earlier_run(init: Translator | str | Path, model: Model | None) -> Translator:
    """A copy of the run, which training may change."""
    if not isinstance(init, Translator):
        return load(init, "cpu", model)
    if model not in (None, init.config.model, type(init.model)):
        raise WordByWordError(f"init's run is a {init.config.model}, and must stay one")
    return replace(init, model=copy.deepcopy(init.model))


def in_terms_of(run: Translator, data: Dataset) -> Dataset:
    """The new pairs, cut and numbered by the run's vocabularies."""
    kept = {name: getattr(run.text_settings, name) for name in _OF_THE_VOCABULARIES}
    for name in data.settings.model_fields_set & set(kept):
        if getattr(data.settings, name) != kept[name]:
            raise WordByWordError(f"init keeps its run's vocabularies, with {name}={kept[name]}")
    forwards, backwards = fit_of(data.corpus, run), fit_of(data.corpus.reverse(), run)
    if forwards < max(backwards, 0.1):
        advice = "reverse it" if backwards >= 0.1 else "it knows under a tenth of one side's words"
        raise WordByWordError(
            f"{data.corpus.name} is not {run.source.language} → {run.target.language}, "
            f"as init's run is: {advice}"
        )
    return data.read_by(run.source, run.target, data.settings.model_copy(update=kept))


def go_on_from(run: Translator, new: Translator) -> None:
    """Make the new run's record say what its model is, and all that it has been trained on."""
    training = {k: v for k, v in new.config.recorded().items() if k not in _OF_THE_MODEL}
    new.config = Config(
        **training, **run.config.model_dump(exclude_unset=True, include=_OF_THE_MODEL)
    )
    new.seen = torch.cat([run.seen, new.seen]).unique()
    new.earlier = [*run.earlier, {"corpus": run.corpus["name"], "steps": len(run.history.losses)}]
