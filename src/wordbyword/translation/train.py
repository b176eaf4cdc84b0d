"""From a data set to a Translator, in one call."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from wordbyword.corpora.corpus import Sentences
from wordbyword.errors import WordByWordError, log
from wordbyword.models.ensemble import members_of
from wordbyword.runs.folder import REPLACEMENT, RUN, claimed
from wordbyword.text.dataset import Dataset
from wordbyword.training import interrupts
from wordbyword.training.build import Model, build_model, build_optimizer, configure
from wordbyword.training.checkpoint import Checkpoint
from wordbyword.training.devices import choose_device
from wordbyword.training.encoder import in_word_pieces, load_encoder
from wordbyword.training.judging import train_judges
from wordbyword.training.loop import History, fit
from wordbyword.training.loss import Loss
from wordbyword.training.number_practice import should_keep_numbers, with_number_practice
from wordbyword.training.pretraining import pretrain_encoder
from wordbyword.training.vectors import WordVectors, copy_vectors
from wordbyword.translation.going_on import earlier_run, go_on_from, in_terms_of
from wordbyword.translation.translator import Translator


def train(
    data: Dataset,
    model: Model | None = None,
    preset: str = "lesson",
    *,
    device: str = "auto",
    out: str | Path | None = None,
    overwrite: bool = False,
    init: Translator | str | Path | None = None,
    vectors: WordVectors | None = None,
    pretrain_on: Sentences | None = None,
    loss: Loss | None = None,
    progress: bool = True,
    **settings: Any,
) -> Translator:
    """Train a translator. `settings` change the preset (see `Config`), or go to your own class.

    `model` is a name (by default "attention"), a class, or an instance to be trained in place.
    With `out`, the run is saved there as it goes, and `resume` can continue it. `init` is a run
    to go on from. `vectors` and `pretrain_on` give the encoder a head start, and `loss` replaces
    the built-in loss.
    """
    earlier = None if init is None else earlier_run(init, model)
    if earlier:
        if vectors is not None or pretrain_on is not None:
            raise WordByWordError("vectors and pretrain_on would undo what init's run has learned")
        data, model = in_terms_of(earlier, data), earlier.model
    data.require_enough()
    model = "attention" if model is None else model
    kept = {"encoder": earlier.config.encoder, "judging": 0} if earlier else {}
    config = configure(
        model,
        preset,
        settings,
        synthetic=data.corpus.synthetic,
        own_loss=loss is not None,
        usual=kept,
    )
    if fresh_encoder := bool(config.encoder and not earlier):
        if vectors is not None or pretrain_on is not None:
            raise WordByWordError(
                "encoder is a head start already: leave out vectors and pretrain_on"
            )
        data = in_word_pieces(data)
    config = config.changed(keep_numbers=should_keep_numbers(data, config.keep_numbers))
    sizes = len(data.source.vocabulary), len(data.target.vocabulary)
    network = build_model(model, config, *sizes).to(choose_device(device))
    if fresh_encoder:
        load_encoder(network)
    translator = Translator.from_model(network, data, fast=config.fast)
    translator.config, translator.loss = config, name_of(loss)
    if earlier:
        go_on_from(earlier, translator)
    folder = None if out is None else Path(out).expanduser()
    with claimed(folder, overwrite) if folder else nullcontext():
        for member in members_of(network):
            if vectors is not None:
                copy_vectors(vectors, member, data.source.vocabulary)
            if pretrain_on is not None:
                pretrain_encoder(member, data.source, pretrain_on, config, progress)
        record = REPLACEMENT if folder and (folder / RUN).exists() else RUN
        return fit_translator(translator, data, folder, record, None, loss, progress)


def name_of(loss: Loss | None) -> str | None:
    return None if loss is None else str(getattr(loss, "__name__", type(loss).__name__))


def fit_translator(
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

    if translator.config.keep_numbers:
        data = with_number_practice(data)
    if translator.config.judging and not translator.judges:  # first, so that every save has them
        translator.judges = train_judges(data, translator.config, translator.device, progress)
    try:
        fit(
            translator.model, data, build_optimizer(translator.model, translator.config),
            loss=loss, progress=progress, resume=start, save=save, **translator.config.for_loop(),
        )  # fmt: skip
    except interrupts.Stopped as stopped:
        if interrupts.always_raise:
            raise
        kept = "The model so far is kept" + ", beside the earlier run" * (record == REPLACEMENT)
        log.warning(f"{stopped} {kept}.")
    return translator
