"""From a data set to a Translator, in one call."""

import sys
from pathlib import Path
from typing import Any

import torch

from wordbyword.corpora.catalogue import describe_origin, load_origin
from wordbyword.corpora.corpus import Sentences
from wordbyword.errors import WordByWordError
from wordbyword.models.ensemble import members_of
from wordbyword.models.interface import Seq2Seq
from wordbyword.models.transformer import Transformer
from wordbyword.text.dataset import Dataset, prepare
from wordbyword.text.split import short_hash
from wordbyword.training import runs
from wordbyword.training.build import MODELS, build_model, model_class
from wordbyword.training.config import Config, preset_config
from wordbyword.training.devices import choose_device
from wordbyword.training.loop import Checkpoint, History, fit
from wordbyword.training.loss import Loss
from wordbyword.training.pretraining import pretrain_encoder
from wordbyword.training.vectors import WordVectors, copy_vectors
from wordbyword.translation.translator import Translator, load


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
    sizes = len(data.source.vocabulary), len(data.target.vocabulary)
    network = build_model(kind, config, *sizes).to(where)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        runs.claim_folder(folder, overwrite)
    for member in members_of(network):
        if vectors is not None:
            copy_vectors(vectors, member, data.source.vocabulary)
        if pretrain_on is not None:
            pretrain_encoder(member, data.source, pretrain_on, config, progress)
    seen = torch.tensor(sorted({short_hash(pair.source) for pair in data.pairs.train}))
    origin = describe_origin(data.corpus)
    translator = Translator(
        network, data.source, data.target, config, data.settings, origin, seen, History()
    )
    return _fit(translator, data, folder, None, loss, progress)


def resume(
    folder: str | Path,
    data: Dataset | None = None,
    *,
    model: type[Seq2Seq] | None = None,
    expect: dict[str, Any] | None = None,
    device: str = "auto",
    loss: Loss | None = None,
    progress: bool = True,
) -> Translator:
    """Continue a run that was stopped. Its corpus is found again unless `data` is given.

    A run keeps the settings that it began with: any in `expect` that differ are an error.
    """
    folder = Path(folder).expanduser()
    translator, record = load(folder, device, model), runs.read_record(folder)
    wanted = Config(**record["config"] | (expect or {}))
    for name, value in translator.config:
        if getattr(wanted, name) != value:
            raise WordByWordError(f"{folder} was started with {name}={value}, and must keep it")
    if translator.history.finished:
        return translator
    if "checkpoint" not in record["files"]:
        raise WordByWordError(f"{folder} holds weights alone: only train(out=...) can be resumed")
    data = data or prepare(load_origin(translator.corpus), **record["text_settings"])
    if (data.corpus.fingerprint(), data.source.to_json(), data.target.to_json(), data.settings) != (
        translator.corpus["fingerprint"],
        record["source"],
        record["target"],
        translator.text_settings,
    ):
        raise WordByWordError(f"{folder} was started on other data, or other text settings")
    runs.claim_folder(folder, overwrite=True)
    start = translator.history, runs.read_tensors(folder, record, "checkpoint")
    return _fit(translator, data, folder, start, loss, progress)


def _fit(
    translator: Translator,
    data: Dataset,
    folder: Path | None,
    start: tuple[History, Checkpoint] | None,
    loss: Loss | None,
    progress: bool,
) -> Translator:
    def save(history: History, checkpoint: Checkpoint) -> None:
        translator.history = history
        # An untrained model makes a new run resumable at once, but never replaces a trained one.
        if folder and (history.losses or not runs.holds_run(folder)):
            translator.write(folder, None if history.finished else checkpoint)

    history = fit(
        translator.model, data.train, data.validation, translator.config,
        loss=loss, progress=progress, resume=start, save=save,
    )  # fmt: skip
    if not history.finished:
        print(f"Interrupted after {history!r}. The model so far is kept.", file=sys.stderr)
    return translator
