"""The Writer: a language model together with its vocabulary."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from wordbyword.corpora.corpus import Sentences
from wordbyword.errors import WordByWordError, log
from wordbyword.models.gpt import GPT
from wordbyword.runs import network
from wordbyword.runs.folder import claimed, read_folder, write_folder
from wordbyword.runs.network import LANGUAGE_MODEL
from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.text.batches import Batches
from wordbyword.text.monolingual import Text, prepare_text
from wordbyword.text.vocabulary import Vocabulary
from wordbyword.training.build import Model
from wordbyword.training.config import Config
from wordbyword.training.devices import computing_on
from wordbyword.training.language_model import as_examples, fit_language_model
from wordbyword.training.loop import History, mean_loss
from wordbyword.translation.sampling import chances

_TOKEN = re.compile(r"\w+(?:['.,-]\w+)*|\S")  # as Brown is cut: "don't" and "1,000" are whole


@dataclass(repr=False, eq=False)
class Writer:
    model: nn.Module
    config: Config
    history: History
    vocabulary: Vocabulary
    corpus: str

    def __repr__(self) -> str:
        return f"{type(self.model).__name__}, trained on {self.corpus} for {self.history!r}"

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    def perplexity(self, sentences: list[list[int]]) -> float:
        """Per token, EOS included: the same tokens that a bigram table is scored on."""
        with computing_on(self.device):
            batches = Batches(as_examples(sentences), 2000, self.device)
            return math.exp(mean_loss(self.model, batches))

    def likeliest(self, prompt: str, most: int = 5) -> dict[str, float]:
        """The tokens that are likeliest to come next, with their probabilities."""
        best = (
            self._next(self._read(prompt), None)[0]
            .softmax(-1)
            .topk(min(most, len(self.vocabulary)))
        )
        return dict(zip(self.vocabulary.decode(best.indices.tolist()), best.values.tolist()))

    def sample(self, prompt: str = "", seed: int = 0, limit: int = 30, **sampling: Any) -> str:
        """The prompt's tokens, and up to `limit` more, each drawn given all before it.

        `sampling` may hold `temperature`, `top_k` and `top_p`.
        """
        random, words = torch.Generator().manual_seed(seed), _TOKEN.findall(prompt.lower())
        ids, state = self._read(prompt), None
        for _ in range(limit):
            logits, state = self._next(ids, state)
            probabilities = chances(logits, **sampling)
            ids = torch.multinomial(probabilities, 1, generator=random).tolist()
            if ids == [EOS]:
                break
            words += self.vocabulary.decode(ids)
        return " ".join(words)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        record, tensors = network.stored(LANGUAGE_MODEL, self.model, self.config, self.history)
        record |= {"corpus": {"name": self.corpus}, "vocabulary": self.vocabulary.tokens}
        with claimed(folder := Path(folder).expanduser(), overwrite):
            write_folder(folder, record, tensors)

    def _read(self, prompt: str) -> list[int]:
        words = _TOKEN.findall(prompt.lower())
        if unknown := [word for word in words if word not in self.vocabulary]:
            log.warning(f"unknown words: {' '.join(unknown)}")
        return [SOS, *self.vocabulary.encode(words)]

    @torch.inference_mode()
    def _next(self, ids: list[int], state: Any) -> tuple[Tensor, Any]:
        tokens = torch.tensor([ids], device=self.device)
        if isinstance(self.model, GPT) and self.model.positions is not None:
            longest = self.model.positions.num_embeddings
            if len(ids) + (0 if state is None else state.shape[1]) > longest:
                raise WordByWordError(f"this model has learned only {longest:,} positions")
        logits, state = self.model.eval()(tokens, *[state] * (state is not None))
        logits[0, -1, [PAD, SOS]] = -torch.inf
        return logits[0, -1].cpu(), state


def train_language_model(text: Text | Sentences, model: Model = "gru", **settings: Any) -> Writer:
    """Train the course's "gru" or "gpt", or your own class. `settings` change `quick`."""
    text = text if isinstance(text, Text) else prepare_text(text)
    return Writer(*fit_language_model(text, model, **settings), text.vocabulary, text.name)


def load_language_model(
    folder: str | Path, device: str = "auto", model: Model | None = None, fast: bool = True
) -> Writer:
    record, tensors = read_folder(folder := Path(folder).expanduser())
    network.require_kind(record, LANGUAGE_MODEL, folder)
    vocabulary = Vocabulary(record["vocabulary"])
    empty = network.unloaded(record, model, folder, len(vocabulary))
    parts = network.restored(empty, record, tensors, folder, device, fast)
    return Writer(*parts, vocabulary, record["corpus"]["name"])
