"""The Translator: a model together with all that it needs to read and write sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from wordbyword.corpora.corpus import Pair
from wordbyword.corpora.scripts import language_by_script, script_name
from wordbyword.errors import WordByWordError, log
from wordbyword.fast import accelerate
from wordbyword.fast.threads import map_batches
from wordbyword.models.interface import Seq2Seq
from wordbyword.runs.folder import REPLACEMENT, claimed
from wordbyword.runs.origin import describe_origin
from wordbyword.runs.run import Run
from wordbyword.special_tokens import EOS, SPECIALS
from wordbyword.text.batches import group, pad, shift
from wordbyword.text.dataset import Dataset
from wordbyword.text.numbers import STAND_INS, hide_in_both
from wordbyword.text.split import short_hash
from wordbyword.training.build import Model
from wordbyword.training.config import Config
from wordbyword.training.devices import computing_on
from wordbyword.training.dry_run import check_translation_model
from wordbyword.training.loop import History
from wordbyword.translation.insisting import search_keeping
from wordbyword.translation.lines import (
    Alternative,
    Found,
    Sentence,
    Translation,
    doubts,
    joined,
    read_line,
    read_sentence,
    unknown_tokens,
)
from wordbyword.translation.reranking import reranked
from wordbyword.translation.scoring import Evaluation
from wordbyword.translation.search import Hypothesis, beam_search, greedy_search, length_limits

MAX_BEAM, MAX_PENALTY = 100, 10
BATCH_TOKENS = 10_000  # of source, shared between a sentence and its beams


class AttentionMap(NamedTuple):
    source: list[str]  # tokens, the end of each sentence included
    target: list[str]
    weights: NDArray[np.float32]  # (target, source)


class Translator(Run):
    @classmethod
    def from_model(
        cls, model: nn.Module, data: Dataset, *, fast: bool = True, **arguments: Any
    ) -> "Translator":
        """Wrap a model that was trained on `data` by any loop. It is not copied.

        Give the `arguments` that its constructor had, and `load` can build it from its class.
        """
        check_translation_model(model, len(data.source.vocabulary), len(data.target.vocabulary))
        accelerate(model, fast)
        config = Config(model=type(model).__name__, arguments=arguments or None)
        seen = torch.tensor(sorted({short_hash(pair.source) for pair in data.pairs.train}))
        origin = describe_origin(data.corpus) | {"training": data.replaced}
        return cls(model, data.source, data.target, config, data.settings, origin, seen, History())

    def __repr__(self) -> str:
        name = self.corpus["name"]
        training = f"trained on {name} for {self.history!r}"
        if not self.history.steps:
            training = f"for {name}, with no record of its training"
        return f"{type(self.model).__name__}, {self.size:,} parameters, {training}"

    @property
    def size(self) -> int:
        return sum(p.numel() for p in self.model.parameters())

    @property
    def device(self) -> torch.device:
        device: torch.device = next(self.model.parameters()).device
        return device

    @overload
    def translate(self, text: str, beam: int = 1, length_penalty: float = 1.0) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Sequence[str], beam: int = 1, length_penalty: float = 1.0
    ) -> list[str]: ...

    def translate(
        self, text: str | Sequence[str], beam: int = 1, length_penalty: float = 1.0
    ) -> str | list[str]:
        """Translate a line, or a list of them, sentence by sentence. A blank gives a blank."""
        if isinstance(text, str):
            return self.translate([text], beam, length_penalty)[0]
        found = self.search([self.read(line) for line in text], beam, length_penalty, scores=False)
        return [translation.text for translation in _warned(found)]

    def n_best(
        self, sentences: Sequence[str], beam: int = 5, length_penalty: float = 1.0
    ) -> list[list[Alternative]]:
        """For each line, all the translations that its beam finished, best first."""
        if isinstance(sentences, str):
            raise WordByWordError("n_best takes a list of sentences: put yours in [brackets]")
        found = self.search([self.read(line) for line in sentences], beam, length_penalty)
        return [translation.alternatives for translation in _warned(found)]

    def read(self, line: str) -> list[Sentence]:
        """The sentences of a line, or an error if it is too long."""
        return read_line(line, self.source, self.config.keep_numbers)

    def search(
        self,
        lines: Sequence[list[Sentence]],
        beam: int = 1,
        length_penalty: float = 1.0,
        scores: bool = True,
    ) -> list[Translation]:
        """Translate lines as `read` gives them. Without `scores`, only the best is given."""
        if not isinstance(beam, int | np.integer) or not 1 <= beam <= MAX_BEAM:
            raise WordByWordError(f"beam must be from 1 to {MAX_BEAM}, not {beam}")
        if not abs(length_penalty) <= MAX_PENALTY:
            raise WordByWordError(
                f"the length penalty must be from -{MAX_PENALTY} to {MAX_PENALTY}, "
                f"not {length_penalty}"
            )
        sentences = [sentence for line in lines for sentence in line]
        stream = iter(self._search_all(sentences, beam, length_penalty, scores))
        return [
            Translation(
                joined(line, found := list(islice(stream, len(line))), self.target, beam),
                unknown_tokens(line, self.source),
                doubts(line, found, self._script),
            )
            for line in lines
        ]

    def unknown_words(self, sentence: str) -> list[str]:
        """The tokens of a line that the model sees only as UNK."""
        return unknown_tokens(self.read(sentence), self.source)

    def attention(self, sentence: str, translation: str | None = None) -> AttentionMap:
        """Where the model looks as it writes each token of a translation, by default its own."""
        sources = self.read(sentence) or [Sentence([], [])]
        if translation is None:
            found = self._search_all(sources, 1, 1, False)
            targets = [self.target.vocabulary.decode(best.ids) for (best,), _ in found]
        else:
            hiding = self.config.keep_numbers
            both = hiding and hide_in_both(sentence, translation)
            sources = [read_sentence(self.source.clean(sentence), self.source, hiding)]
            targets = [self.target.tokens(both[1].text if both else translation)]
        blocks, columns, rows = [], [], []
        for source, target in zip(sources, targets):
            source_ids = pad([self.source.vocabulary.encode(source.tokens)], self.device)
            target_in = shift(pad([self.target.vocabulary.encode(target)], self.device))
            with self._decoding():
                weights = self.model.decode(target_in, self.model.encode(source_ids))[2]
            if weights is None:
                raise WordByWordError(f"{type(self.model).__name__} has no attention to show")
            blocks.append(weights[0].cpu())
            shown = dict(zip(STAND_INS, source.numbers))
            columns += [shown.get(token, token) for token in (*source.tokens, SPECIALS[EOS])]
            rows += [shown.get(token, token) for token in (*target, SPECIALS[EOS])]
        return AttentionMap(columns, rows, torch.block_diag(*blocks).numpy())

    def evaluate(
        self, pairs: Sequence[Pair], beam: int = 1, length_penalty: float = 1.0, name: str = ""
    ) -> Evaluation:
        """Translate the pairs' sources and score them against their targets."""
        sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        found = self.search([self.read(line) for line in sources], beam, length_penalty, False)
        corpus, hypotheses = name or self.corpus["name"], [one.text for one in found]
        return Evaluation(corpus, self.target.language, sources, hypotheses, references)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Save as a run. A folder that holds anything already is left alone, unless it is a run
        and `overwrite` is true."""
        with claimed(folder := Path(folder).expanduser(), overwrite):
            self.write(folder)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        """Dropout is off, and afterwards on again if the owner is in the middle of training."""
        was_training = self.model.training
        try:
            with computing_on(self.device), torch.inference_mode():
                self.model.eval()
                yield
        finally:
            self.model.train(was_training)

    def _search_all(
        self, sentences: list[Sentence], beam: int, length_penalty: float, scores: bool
    ) -> list[Found]:
        def search(model: Seq2Seq, source: Tensor) -> list[list[Hypothesis]]:
            if beam == 1 and not scores:
                return [[Hypothesis(best, 0, 0)] for best in greedy_search(model, source)]
            return beam_search(model, source, beam, length_penalty)

        ids = [self.source.vocabulary.encode(sentence.tokens) for sentence in sentences]
        stand_ins = [codec.vocabulary.encode(STAND_INS) for codec in (self.source, self.target)]
        # Those with numbers go together, since they may have to be searched again.
        order = sorted(range(len(ids)), key=lambda i: (not sentences[i].numbers, -len(ids[i])))

        def translate(rows: slice) -> list[Found]:
            source = pad(sources := [ids[i] for i in order[rows]], self.device)
            if self.config.keep_numbers:
                found = search_keeping(search, self.model, source, *stand_ins)
            else:
                found = search(self.model, source)
            if self.judges and beam > 1:
                found = reranked(self.judges, sources, found, length_penalty)
            return [
                Found(best_first[: None if scores else 1], len(best_first[0].ids) >= limit)
                for best_first, limit in zip(found, length_limits(source).tolist())
            ]

        batches = group(np.array([len(ids[i]) + 1 for i in order]), BATCH_TOKENS // (beam + 1))
        with self._decoding():
            done = map_batches(self.model, translate, batches)
        return [found for _, found in sorted(zip(order, chain.from_iterable(done)))]

    @cached_property
    def _script(self) -> str:
        commonest = self.source.vocabulary.tokens[len(SPECIALS) :][:300]
        return script_name(language_by_script(commonest))


def _warned(translations: list[Translation]) -> list[Translation]:
    for warning, count in Counter(w for one in translations for w in one.warnings).items():
        log.warning(f"{warning} (in {count} of {len(translations)} lines)")
    return translations


def load(
    folder: str | Path, device: str = "auto", model: Model | None = None, fast: bool = True
) -> Translator:
    """Open a saved run. One from a class of your own needs that, or an instance, as `model`."""
    folder = Path(folder).expanduser()
    translator, _ = Translator.read_from(folder, device, model, fast)
    if (folder / REPLACEMENT).exists():
        log.warning(f"this is the earlier run in {folder}: the one to replace it is unfinished")
    return translator
