"""A score by meaning: how near a pretrained model puts a translation to its reference."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from wordbyword.extras import extra
from wordbyword.models.bert import Bert
from wordbyword.pretrained.berts import load_bert
from wordbyword.pretrained.hub import MULTILINGUAL, fetch
from wordbyword.training.devices import choose_device, computing_on
from wordbyword.translation.scoring import Evaluation


def mean_vectors(states: Tensor, real: Tensor) -> Tensor:
    """One vector (B, D) for each sentence: the mean of its states (B, S, D), padding aside."""
    return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)


def similarities(evaluation: Evaluation, device: str = "auto") -> NDArray[np.float32]:
    """For each sentence, 100 times the cosine between its vector and its reference's."""
    hypotheses, references = evaluation.compared
    ours, theirs = sentence_vectors([*hypotheses, *references], device).chunk(2)
    said = torch.tensor(list(map(bool, hypotheses)))  # saying nothing earns nothing
    scores: NDArray[np.float32] = (100 * F.cosine_similarity(ours, theirs) * said).numpy()
    return scores


def sentence_vectors(sentences: Sequence[str], device: str = "auto") -> Tensor:
    distinct = sorted(dict.fromkeys(sentences), key=len)
    batches = batched(distinct, 64)
    with computing_on(choose_device(device)):
        means = torch.cat([mean_vectors(*token_states(batch, device)) for batch in batches])
    rows = {sentence: row for row, sentence in enumerate(distinct)}
    return means[[rows[sentence] for sentence in sentences]]


@torch.no_grad()
def token_states(sentences: Sequence[str], device: str = "auto") -> tuple[Tensor, Tensor]:
    """The multilingual model's states (B, S, D), and which of them are real (B, S)."""
    (bert, tokenizer), place = _reader(fetch(MULTILINGUAL)), choose_device(device)
    cut = tokenizer.encode_batch(list(sentences))
    ids = torch.tensor([one.ids for one in cut])
    real = torch.tensor([one.attention_mask for one in cut]).bool()
    return bert.to(place)(ids.to(place), real.to(place)).cpu(), real


@lru_cache(maxsize=1)
def _reader(folder: Path) -> tuple[Bert, Any]:
    tokenizer = extra("tokenizers").Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(512)
    return load_bert(folder), tokenizer
