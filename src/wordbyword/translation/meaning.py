"""A score by meaning: how near a pretrained model puts a translation to its reference."""

from collections.abc import Sequence
from functools import lru_cache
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
    vectors = sentence_vectors([*hypotheses, *references], device)
    cosines: NDArray[np.float32] = 100 * F.cosine_similarity(*vectors.chunk(2)).numpy()
    return cosines * np.array(list(map(bool, hypotheses)))  # saying nothing earns nothing


@torch.inference_mode()
def sentence_vectors(sentences: Sequence[str], device: str = "auto") -> Tensor:
    bert, tokenizer = _reader(fetch(MULTILINGUAL))
    distinct, vectors = sorted(dict.fromkeys(sentences), key=len), {}
    with computing_on(place := choose_device(device)):
        for start in range(0, len(distinct), 64):
            cut = tokenizer.encode_batch(batch := distinct[start : start + 64])
            ids = torch.tensor([one.ids for one in cut], device=place)
            real = torch.tensor([one.attention_mask for one in cut], device=place).bool()
            vectors |= dict(zip(batch, mean_vectors(bert.to(place)(ids, real), real).cpu()))
    return torch.stack([vectors[sentence] for sentence in sentences])


@lru_cache(maxsize=1)
def _reader(folder: Path) -> tuple[Bert, Any]:
    tokenizer = extra("tokenizers").Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(512)
    return load_bert(folder), tokenizer
