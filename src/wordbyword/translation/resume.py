"""Continue a run that was stopped, exactly as it began."""

from pathlib import Path
from typing import Any

from wordbyword.corpora.languages import parse_languages
from wordbyword.corpora.pair_file import Paths
from wordbyword.errors import WordByWordError, log
from wordbyword.runs.folder import REPLACEMENT, RUN, locked
from wordbyword.runs.origin import PLACE, load_origin
from wordbyword.runs.version_1 import UNRECORDED
from wordbyword.text.dataset import Dataset, TextSettings, prepare_as
from wordbyword.training.build import Model
from wordbyword.training.config import Config, bearing_on
from wordbyword.training.loss import Loss
from wordbyword.translation.train import fit_translator, name_of
from wordbyword.translation.translator import Translator


def resume(
    folder: str | Path,
    data: Dataset | Paths | None = None,
    *,
    model: Model | None = None,
    expect: dict[str, Any] | None = None,
    device: str = "auto",
    loss: Loss | None = None,
    progress: bool = True,
) -> Translator:
    """Continue a run that was stopped. `data` is needed only if its corpus cannot be found again.

    A run keeps the settings that it began with: any in `expect` that differ are an error.
    """
    folder, expect = Path(folder).expanduser(), dict(expect or {})
    if not (folder / RUN).is_file():
        raise WordByWordError(f"{folder} is not a run: it has no {RUN}")
    with locked(folder):
        record = REPLACEMENT if (folder / REPLACEMENT).exists() else RUN
        translator, checkpoint = Translator.read_from(folder, device, model, name=record)
        reading = _taken(expect, "encoding", "columns")
        _check_settings(translator, expect, folder)
        finished = translator.history.finished
        if not finished and checkpoint is None:
            raise WordByWordError(
                f"{folder} holds weights alone: only train(out=...) can be resumed"
            )
        moved = False
        if data is not None or not finished:
            dataset = _same_data(translator, data, reading, folder)
            if checkpoint and dataset.replaced != translator.corpus.get("training"):
                raise WordByWordError(
                    f"{folder} was started on other training pairs. In Python, give resume "
                    "the data set as it was, after any with_training"
                )
            if moved := list(dataset.corpus.files) not in ([], translator.corpus["files"]):
                translator.corpus |= {key: getattr(dataset.corpus, key) for key in PLACE}
        if checkpoint is None:
            if moved:
                translator.write(folder)
            log.warning(f"the run in {folder} was already finished, so nothing was trained")
            return translator
        _check_loss(translator, name_of(loss), folder)
        start = translator.history, checkpoint
        return fit_translator(translator, dataset, folder, record, start, loss, progress)


def _check_settings(translator: Translator, expect: dict[str, Any], folder: Path) -> None:
    origin = translator.corpus
    started = {**dict(translator.config), **dict(translator.text_settings)}
    started |= translator.config.arguments or {}
    started["reverse"] = origin["reversed"]
    started["languages"] = tuple(origin["languages"][:: -1 if origin["reversed"] else 1])
    if "languages" in expect:
        expect["languages"] = parse_languages(expect["languages"])
    given = _taken(expect, "reverse", "languages", *translator.config.arguments or ())
    text = _taken(expect, *TextSettings.model_fields)
    for checked, names in ((Config(**expect), expect), (TextSettings(**text), text)):
        given |= {name: getattr(checked, name) for name in names}
    for name, value in given.items():
        if value != started[name]:
            raise WordByWordError(
                f"{folder} was started with {name}={started[name]}, and must keep it"
            )


def _check_loss(translator: Translator, given: str | None, folder: Path) -> None:
    started = translator.loss
    if started == UNRECORDED:
        log.warning(f"{folder} is too old to say whether it had a loss of your own")
    elif started and not given:
        raise WordByWordError(
            f"{folder} was started with a loss of your own, {started}: "
            "pass it again, in Python, with resume(folder, loss=...)"
        )
    elif given and not started:
        raise WordByWordError(f"{folder} was started with the built-in loss, and must keep it")
    elif given != started:
        log.warning(f"{folder} was started with the loss {started}, and goes on with {given}")
    translator.loss = given
    if given:
        kept = bearing_on(translator.config, (), own_loss=True).keys()
        translator.config = Config(
            **{k: v for k, v in translator.config.recorded().items() if k in kept}
        )


def _same_data(
    translator: Translator, data: Dataset | Paths | None, reading: dict[str, Any], folder: Path
) -> Dataset:
    """The run's own examples, cut and numbered as they were when it began."""
    settings = translator.text_settings
    if not isinstance(data, Dataset):
        corpus = load_origin(translator.corpus, data, **reading)
        return prepare_as(corpus, translator.source, translator.target, settings)
    # What the data set leaves to its defaults, the run may have chosen, or taken from an earlier.
    named = data.settings.model_fields_set | {"max_length", "prefixes", "max_pairs"}
    same = data.settings.model_dump(include=named) == settings.model_dump(include=named)
    if data.corpus.fingerprint() != translator.corpus["fingerprint"] or not same:
        raise WordByWordError(f"{folder} was started on other data, or other text settings")
    codecs = [[side.source.to_json(), side.target.to_json()] for side in (data, translator)]
    if codecs[0] == codecs[1]:
        return data
    return data.read_by(translator.source, translator.target, settings)


def _taken(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: settings.pop(name) for name in names if name in settings}
