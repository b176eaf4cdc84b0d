"""Train, score and sample the GRU language model, with the translators' loop."""

import math
from typing import Any

import torch

from wordbyword.models.interface import Seq2Seq
from wordbyword.models.language_model import LanguageModel
from wordbyword.special_tokens import EOS, SOS
from wordbyword.text.batches import Batches
from wordbyword.text.dataset import Example
from wordbyword.text.monolingual import Text
from wordbyword.training.build import build_model
from wordbyword.training.config import Config
from wordbyword.training.devices import choose_device
from wordbyword.training.loop import History, fit
from wordbyword.training.loss import mean_loss


def train_language_model(
    text: Text,
    model: type[Seq2Seq] = LanguageModel,
    *,
    device: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> tuple[Seq2Seq, History]:
    """`settings` are those of `Config`. Label smoothing is off: it would cost perplexity."""
    usual: dict[str, Any] = {"label_smoothing": 0, "weight_decay": 0.05, "matrix_rate": 0.02}
    config = Config(**usual | settings)
    network = build_model(model, config, len(text.vocabulary)).to(choose_device(device))
    examples = _examples(text.train), _examples(text.validation)
    return network, fit(network, *examples, config, progress=progress)


def model_perplexity(model: Seq2Seq, sentences: list[list[int]]) -> float:
    """Per token, EOS included: the same tokens that a bigram table is scored on."""
    device = next(model.parameters()).device
    return math.exp(mean_loss(model, Batches(_examples(sentences), 2000, device)))


@torch.inference_mode()
def sample_sentence(model: Seq2Seq, seed: int, limit: int = 30) -> list[int]:
    random, device = torch.Generator().manual_seed(seed), next(model.parameters()).device
    ids, state = [SOS], model.encode(torch.tensor([[EOS]], device=device))
    while ids[-1] != EOS and len(ids) <= limit:
        features, state, _ = model.decode(torch.tensor([ids[-1:]], device=device), state)
        probabilities = model.project(features[0, 0]).softmax(-1).cpu()
        ids.append(int(torch.multinomial(probabilities, 1, generator=random)))
    return [i for i in ids[1:] if i != EOS]


def _examples(sentences: list[list[int]]) -> list[Example]:
    return [([], sentence) for sentence in sentences]
