"""From a data set to a Translator, in one call."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from wordbyword.corpora.corpus import Sentences
from wordbyword.corpora.languages import parse_languages
from wordbyword.corpora.pair_file import Paths
from wordbyword.errors import WordByWordError
from wordbyword.models.ensemble import members_of
from wordbyword.models.interface import Seq2Seq
from wordbyword.models.transformer import Transformer
from wordbyword.runs.folder import REPLACEMENT, RUN, claimed, locked
from wordbyword.runs.origin import PLACE, describe_origin, load_origin
from wordbyword.runs.version_1 import UNRECORDED
from wordbyword.text.dataset import Dataset, TextSettings, prepare_as
from wordbyword.text.split import short_hash
from wordbyword.training import interrupts
from wordbyword.training.build import MODELS, build_model, ignored_settings, model_class
from wordbyword.training.config import Config, preset_config
from wordbyword.training.devices import choose_device
from wordbyword.training.loop import Checkpoint, History, fit
from wordbyword.training.loss import Loss
from wordbyword.training.pretraining import pretrain_encoder
from wordbyword.training.vectors import WordVectors, copy_vectors
from wordbyword.translation.translator import Translator, log


def train(
    data: Dataset,
    model: str | type[Seq2Seq] = "attention",
    preset: str = "lesson",
    *,
    device: str = "auto",
    out: str | Path | None = None,
    overwrite: bool = False,
    vectors: WordVectors | None = None,
    pretrain_on: Sentences | None = None,
    loss: Loss | None = None,
    progress: bool = True,
    **settings: Any,
) -> Translator:
    """Train a translator. `settings` change the preset: see `Config` for their names.

    With `out`, the run is saved there as it goes, and `resume` can continue it.
    `vectors` and `pretrain_on` give the encoder a head start; `loss` replaces the built-in loss.
    """
    data.require_enough()
    name = model if isinstance(model, str) else model.__name__
    transformer = issubclass(
        MODELS.get(name, Seq2Seq) if isinstance(model, str) else model, Transformer
    )
    config = preset_config(preset, transformer, data.corpus.synthetic, model=name, **settings)
    kind, where = model_class(config) if isinstance(model, str) else model, choose_device(device)
    for setting, reason in ignored_settings(kind, config, _name_of(loss)).items():
        if setting in settings:
            raise WordByWordError(f"{setting} would be ignored: {reason}. Leave it out")
    sizes = len(data.source.vocabulary), len(data.target.vocabulary)
    network = build_model(kind, config, *sizes).to(where)
    folder = None if out is None else Path(out).expanduser()
    with claimed(folder, overwrite) if folder else nullcontext():
        for member in members_of(network):
            if vectors is not None:
                copy_vectors(vectors, member, data.source.vocabulary)
            if pretrain_on is not None:
                pretrain_encoder(member, data.source, pretrain_on, config, progress)
        seen = torch.tensor(sorted({short_hash(pair.source) for pair in data.pairs.train}))
        translator = Translator(
            network, data.source, data.target, config, data.settings,
            describe_origin(data.corpus), seen, History(), _name_of(loss),
        )  # fmt: skip
        record = REPLACEMENT if folder and (folder / RUN).exists() else RUN
        return _fit(translator, data, folder, record, None, loss, progress)


def resume(
    folder: str | Path,
    data: Dataset | Paths | None = None,
    *,
    model: type[Seq2Seq] | None = None,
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
        translator, checkpoint = Translator.read_from(folder, device, model, record)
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
            if moved := list(dataset.corpus.files) not in ([], translator.corpus["files"]):
                translator.corpus |= {key: getattr(dataset.corpus, key) for key in PLACE}
        if checkpoint is None:
            if moved:
                translator.write(folder)
            log.warning(f"the run in {folder} was already finished, so nothing was trained")
            return translator
        _check_loss(translator, _name_of(loss), folder)
        start = translator.history, checkpoint
        return _fit(translator, dataset, folder, record, start, loss, progress)


def _check_settings(translator: Translator, expect: dict[str, Any], folder: Path) -> None:
    origin = translator.corpus
    started = {**dict(translator.config), **dict(translator.text_settings)}
    started["reverse"] = origin["reversed"]
    started["languages"] = tuple(origin["languages"][:: -1 if origin["reversed"] else 1])
    if "languages" in expect:
        expect["languages"] = parse_languages(expect["languages"])
    given = _taken(expect, "reverse", "languages")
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


def _same_data(
    translator: Translator, data: Dataset | Paths | None, reading: dict[str, Any], folder: Path
) -> Dataset:
    """The run's own examples, cut and numbered as they were when it began."""
    settings = translator.text_settings
    if not isinstance(data, Dataset):
        corpus = load_origin(translator.corpus, data, **reading)
        return prepare_as(corpus, translator.source, translator.target, settings)
    given = dict(data.settings)
    if given["subwords"] is None:  # whatever the run chose
        given["subwords"] = settings.subwords
    if data.corpus.fingerprint() != translator.corpus["fingerprint"] or given != dict(settings):
        raise WordByWordError(f"{folder} was started on other data, or other text settings")
    codecs = [[side.source.to_json(), side.target.to_json()] for side in (data, translator)]
    if codecs[0] == codecs[1]:
        return data
    return prepare_as(data.corpus, translator.source, translator.target, settings)


def _taken(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: settings.pop(name) for name in names if name in settings}


def _name_of(loss: Loss | None) -> str | None:
    return None if loss is None else str(getattr(loss, "__name__", type(loss).__name__))


def _fit(
    translator: Translator,
    data: Dataset,
    folder: Path | None,
    record: str,
    start: tuple[History, Checkpoint] | None,
    loss: Loss | None,
    progress: bool,
) -> Translator:
    def save(history: History, checkpoint: Checkpoint) -> None:
        translator.history = history
        if folder and history.finished:
            translator.write(folder)
        elif folder:
            translator.write(folder, checkpoint, record)

    try:
        fit(
            translator.model, data.train, data.validation, translator.config,
            loss=loss, progress=progress, resume=start, save=save,
        )  # fmt: skip
    except interrupts.Stopped as stopped:
        if interrupts.always_raise:
            raise
        kept = "The model so far is kept" + ", beside the earlier run" * (record == REPLACEMENT)
        log.warning(f"{stopped} {kept}.")
    return translator
