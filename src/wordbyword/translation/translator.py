"""The Translator: a model together with all that it needs to read and write sentences."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wordbyword.corpora.corpus import Pair
from wordbyword.corpora.pair_file import MAX_CHARACTERS
from wordbyword.errors import WordByWordError
from wordbyword.models.interface import Seq2Seq
from wordbyword.special_tokens import EOS
from wordbyword.text.batches import group, pad, shift
from wordbyword.text.codec import Codec
from wordbyword.text.dataset import MAX_TOKENS, TextSettings
from wordbyword.training import runs
from wordbyword.training.build import MODELS, build_model, model_class
from wordbyword.training.config import Config
from wordbyword.training.devices import choose_device
from wordbyword.training.loop import Checkpoint, History
from wordbyword.translation.scoring import Evaluation
from wordbyword.translation.search import beam_search, greedy_search

MAX_BEAM = 100
Found = TypeVar("Found")


class Alternative(NamedTuple):
    text: str
    log_probability: float
    score: float


class AttentionMap(NamedTuple):
    source: list[str]  # tokens, the end of the sentence included
    target: list[str]
    weights: NDArray[np.float32]  # (target, source)


@dataclass(repr=False, eq=False)
class Translator:
    model: Seq2Seq
    source: Codec
    target: Codec
    config: Config
    text_settings: TextSettings
    corpus: dict[str, Any]  # see catalogue.describe_origin
    seen: Tensor  # a hash of each sentence that it was trained on
    history: History

    def __repr__(self) -> str:
        return (
            f"{type(self.model).__name__}, {self.size:,} parameters, "
            f"trained on {self.corpus['name']} for {self.history!r}"
        )

    @property
    def size(self) -> int:
        return sum(p.numel() for p in self.model.parameters())

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    @overload
    def translate(self, text: str, beam: int = 1, length_penalty: float = 1.0) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Sequence[str], beam: int = 1, length_penalty: float = 1.0
    ) -> list[str]: ...

    def translate(
        self, text: str | Sequence[str], beam: int = 1, length_penalty: float = 1.0
    ) -> str | list[str]:
        """Translate a sentence, or a list of them. A blank sentence gives a blank."""
        if isinstance(text, str):
            return self.translate([text], beam, length_penalty)[0]
        if beam != 1:
            return [
                found[0].text if found else "" for found in self.n_best(text, beam, length_penalty)
            ]
        found = self._search(text, lambda source: greedy_search(self.model, source), 1)
        return [self.target.decode(ids) for ids in found]

    def n_best(
        self, sentences: Sequence[str], beam: int = 5, length_penalty: float = 1.0
    ) -> list[list[Alternative]]:
        """For each sentence, all the translations that its beam finished, best first."""
        if isinstance(sentences, str):
            raise WordByWordError("n_best takes a list of sentences: put yours in [brackets]")
        found = self._search(
            sentences, lambda source: beam_search(self.model, source, beam, length_penalty), beam
        )
        return [[Alternative(self.target.decode(h.ids), *h[1:]) for h in hs] for hs in found]

    def read(self, sentence: str) -> list[str]:
        """A source sentence's tokens, or an error if it is too long to be one sentence."""
        tokens = self.source.tokens(sentence[:MAX_CHARACTERS])
        if len(sentence) > MAX_CHARACTERS or len(tokens) > MAX_TOKENS:
            raise WordByWordError(
                f"too long: the limit is {MAX_TOKENS} tokens and {MAX_CHARACTERS} characters. "
                "Translate one sentence at a time"
            )
        return tokens

    def unknown_words(self, sentence: str) -> list[str]:
        """The tokens of a sentence that the model sees only as UNK."""
        return [t for t in dict.fromkeys(self.read(sentence)) if t not in self.source.vocabulary]

    @torch.inference_mode()
    def attention(self, sentence: str, translation: str | None = None) -> AttentionMap:
        """Where the model looks as it writes each token of a translation, by default its own."""
        source = self.read(sentence)
        target = self.target.tokens(
            self.translate(sentence) if translation is None else translation
        )
        self.model.eval()
        state = self.model.encode(pad([self.source.vocabulary.encode(source)], self.device))
        target_in = shift(pad([self.target.vocabulary.encode(target)], self.device))
        weights = self.model.decode(target_in, state)[2]
        if weights is None:
            raise WordByWordError(f"{type(self.model).__name__} has no attention to show")
        end = self.target.vocabulary.tokens[EOS]
        return AttentionMap([*source, end], [*target, end], weights[0].cpu().numpy())

    def evaluate(
        self, pairs: Sequence[Pair], beam: int = 1, length_penalty: float = 1.0, name: str = ""
    ) -> Evaluation:
        """Translate the pairs' sources and score them against their targets."""
        sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
        hypotheses = self.translate(sources, beam, length_penalty)
        corpus = name or self.corpus["name"]
        return Evaluation(corpus, self.target.language, sources, hypotheses, references)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Save as a run. A folder that holds anything already is left alone, unless it is a run
        and `overwrite` is true."""
        runs.claim_folder(Path(folder).expanduser(), overwrite)
        self.write(Path(folder).expanduser())

    def write(self, folder: Path, checkpoint: Checkpoint | None = None) -> None:
        """Save into a folder that has been claimed."""
        record = {
            "versions": {name: version(name) for name in ("wordbyword", "torch", "numpy")}
            | {"python": platform.python_version()},
            "corpus": self.corpus,
            "config": self.config.model_dump(),
            "text_settings": self.text_settings.model_dump(),
            "history": asdict(self.history),
            "source": self.source.to_json(),
            "target": self.target.to_json(),
        }
        tensors = {"weights": dict(self.model.state_dict()), "seen": {"hashes": self.seen}}
        runs.write_run(folder, record, tensors | ({"checkpoint": checkpoint} if checkpoint else {}))

    def _search(
        self, sentences: Sequence[str], search: Callable[[Tensor], list[list[Found]]], beam: int
    ) -> list[list[Found]]:
        """Run a search over batches of like length, and give the results in the first order."""
        if not 1 <= beam <= MAX_BEAM:
            raise WordByWordError(f"beam must be from 1 to {MAX_BEAM}, not {beam}")
        ids = [self.source.vocabulary.encode(self.read(sentence)) for sentence in sentences]
        order = sorted((i for i in range(len(ids)) if ids[i]), key=lambda i: len(ids[i]))
        results: list[list[Found]] = [[] for _ in ids]
        self.model.eval()
        for rows in group(np.array([len(ids[i]) + 1 for i in order]), 6000 // beam):
            found = search(pad([ids[i] for i in order[rows]], self.device))
            for i, result in zip(order[rows], found):
                results[i] = result
        return results


def load(
    folder: str | Path, device: str = "auto", model: type[Seq2Seq] | None = None
) -> Translator:
    """Open a saved run. One trained from a class of your own needs that class as `model`."""
    folder = Path(folder).expanduser()
    record = runs.read_record(folder)
    config = Config(**record["config"])
    if model is None and config.model not in MODELS:
        raise WordByWordError(
            f"{folder} was trained from the class {config.model}: "
            f"open it in Python with load(folder, model={config.model})"
        )
    source, target = Codec.from_json(record["source"]), Codec.from_json(record["target"])
    sizes = len(source.vocabulary), len(target.vocabulary)
    network = build_model(model or model_class(config), config, *sizes)
    try:
        network.load_state_dict(runs.read_tensors(folder, record, "weights"))
    except RuntimeError as error:
        raise WordByWordError(
            f"the weights in {folder} do not fit {type(network).__name__}"
        ) from error
    history = History(**record["history"])
    history.validation = [(step, loss) for step, loss in history.validation]
    return Translator(
        network.to(choose_device(device)).eval(),
        source,
        target,
        config,
        TextSettings(**record["text_settings"]),
        record["corpus"],
        runs.read_tensors(folder, record, "seen")["hashes"],
        history,
    )
