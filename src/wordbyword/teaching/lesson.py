"""A lesson's settings cell, and the few calls that depend on it."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import torch
from torch import nn

from wordbyword.corpora.catalogue import load_pairs, load_sentences
from wordbyword.corpora.corpus import Pair, Sentences
from wordbyword.errors import ModelUnavailable
from wordbyword.extras import extra
from wordbyword.pretrained.hub import Published, fetch, mode
from wordbyword.resources import shipped
from wordbyword.settings import Settings
from wordbyword.teaching.cells import share_cores_in_cells
from wordbyword.teaching.display import note, progress, show_rows, table
from wordbyword.teaching.edition import use_edition
from wordbyword.teaching.glossary import annotated
from wordbyword.teaching.stops import require_no_stops, watch_for_stops
from wordbyword.teaching.style import use_style
from wordbyword.text.codec import Codec
from wordbyword.text.dataset import Dataset, prepare
from wordbyword.text.normalise import Script
from wordbyword.text.vocabulary import Vocabulary
from wordbyword.training.build import Model
from wordbyword.training.devices import choose_device
from wordbyword.training.interrupts import Stopped
from wordbyword.translation.scoring import Evaluation
from wordbyword.translation.train import train
from wordbyword.translation.translator import Translator


class Lesson(Settings):
    corpus: str | Path | list[str | Path] = "tatoeba"
    reverse: bool = False
    languages: str | None = None
    encoding: str | None = None
    columns: str | list[str | int] | None = None
    script: Script = "simplified"
    seed: int = 0
    preset: Literal["quick", "lesson", "best"] = "lesson"
    device: str = "auto"
    edition: str = "en"  # the language of hints, diagnoses and labels
    glosses: bool | None = None  # pinyin and English under Chinese; None leaves it to the edition

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        share_cores_in_cells(choose_device(self.device))
        use_edition(self.edition, self.glosses)
        use_style()
        watch_for_stops()
        if self.strict:
            warnings.filterwarnings("error", "Glyph .* missing")
        elif os.environ.get("WORDBYWORD_STRICT") == "1":
            note("The settings have been changed, so a false conclusion is no error.", "notice")

    @property
    def strict(self) -> bool:
        """Under the tests, and only at the settings that the lesson was written for."""
        changed = self.model_dump(exclude_defaults=True, exclude={"edition", "glosses"})
        as_written = changed in ({}, {"corpus": "brown"}, {"reverse": True}, {"preset": "quick"})
        return as_written and os.environ.get("WORDBYWORD_STRICT") == "1"

    @property
    def torch_device(self) -> torch.device:
        return choose_device(self.device)

    def sentences(self, corpus: str | None = None) -> Sentences:
        """Text for a language model: the lesson's corpus, unless another is named."""
        loaded = load_sentences(corpus or str(self.corpus), on_fallback=_say_why)
        print(f"{loaded.name}{' (synthetic, model-written)' * loaded.synthetic}: ", end="")
        print(f"{len(loaded.sentences):,} sentences")
        return loaded

    def data(self, **text_settings: Any) -> Dataset:
        """The lesson's sentence pairs, split and encoded."""
        options = self.model_dump(include={"reverse", "languages", "encoding", "columns"})
        corpus = load_pairs(self.corpus, on_fallback=_say_why, **options)
        data = prepare(corpus, script=self.script, **text_settings)
        data.require_enough()
        print(data)
        if corpus.files:
            show_rows("\n".join(f"{name}: {value}" for name, value in corpus.reading().items()))
        if data.skipped:
            print(f"{len(data.skipped):,} rows were skipped: data.skipped has lines and reasons")
        return data

    def train(self, data: Dataset, model: Model | None = None, **settings: Any) -> Translator:
        """`wordbyword.train` with this lesson's seed, preset and device."""
        translator = train(
            data, model, **self.model_dump(include={"seed", "preset", "device"}) | settings
        )
        if not translator.history.finished:
            raise Stopped(f"Interrupted after {translator.history!r}.")
        print(translator)
        return translator

    @staticmethod
    def translator(model: nn.Module, data: Dataset, *vocabularies: Any) -> Translator:
        """Wrap a learner's model, and the two vocabularies that they made for it, if any."""
        if vocabularies:
            source, target = (
                replace(codec, vocabulary=Vocabulary(own.decode(list(range(len(own))))))
                for codec, own in zip((data.source, data.target), vocabularies, strict=True)
            )
            data = replace(data, source=source, target=target)
        return Translator.from_model(model, data)

    @staticmethod
    def evaluate(
        translate: Callable[[str], str], data: Dataset, pairs: Sequence[Pair]
    ) -> Evaluation:
        """Score a learner's function from a sentence to its translation."""
        sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
        hypotheses = [translate(source) for source in progress(sources)]
        return Evaluation(data.corpus.name, data.target.language, sources, hypotheses, references)

    @staticmethod
    def has(model: Published) -> bool:
        """Fetch a pretrained model, or else say why the cells that need it will be passed over."""
        try:
            fetch(model), extra("tokenizers")
        except ModelUnavailable as error:
            if mode() == "real":
                raise
            note(f"{error}. Until then, the cells that need it are passed over.", "notice")
            return False
        print(model)
        return True

    def conclude(self, holds: object, yes: str, no: str, certain: bool = True) -> None:
        """State what was found. Under the tests, a `certain` conclusion that is false fails."""
        require_no_stops()
        if self.strict and certain and not holds:
            raise AssertionError(f"the lesson expected: {yes}\nbut found: {no}")
        note(yes if holds else no, "good" if holds else "notice")

    @staticmethod
    def probes(data: Dataset) -> list[Pair]:
        """Our own sentences if the corpus is in their language; else some of its validation set."""
        pairs = [Pair(*pair) for pair in shipped("probes")["pairs"]]
        if data.source.language == "zh":
            return [
                Pair(chinese, english if _knows(data.target, pairs) else "")
                for english, chinese, *_ in pairs
            ]
        if _knows(data.source, pairs):
            return pairs if data.target.language == "zh" else [Pair(p.source, "") for p in pairs]
        return data.pairs.validation[:: -(len(data.pairs.validation) // 6 or 1)][:6]

    def show_translations(
        self,
        data: Dataset,
        translators: Mapping[str, Translator | Callable[[str], str]],
        beam: int = 1,
    ) -> None:
        """The probe sentences, each with our own translation where we have one, and the models'."""
        probes = self.probes(data)
        columns = {
            name: [t(p.source) if callable(t) else t.translate(p.source, beam) for p in probes]
            for name, t in translators.items()
        }
        if probes[0].target:
            columns = {"a right answer": [probe.target for probe in probes]} | columns
        rows = [
            [annotated(probe.source, data.source.language)]
            + [annotated(column[i], data.target.language) for column in columns.values()]
            for i, probe in enumerate(probes)
        ]
        table(["source", *columns], rows)


def _knows(codec: Codec, probes: list[Pair]) -> bool:
    """Is this side of the corpus English, to judge by the words it knows?"""
    tokens = [t for probe in probes for t in codec.tokens(probe.source) if len(t) > 1]
    return sum(token in codec.vocabulary for token in tokens) > 0.4 * len(tokens)


def _say_why(reason: str) -> None:
    note(f"{reason}. Until then this runs on the phrasebook, a synthetic corpus.", "notice")
