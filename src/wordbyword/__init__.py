"""Word by Word: from bigrams to attention. docs/api.md describes these names."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordbyword.corpora.catalogue import load_pairs as load_pairs
    from wordbyword.corpora.catalogue import load_sentences as load_sentences
    from wordbyword.errors import WordByWordError as WordByWordError
    from wordbyword.fast.processes import Background as Background
    from wordbyword.fast.processes import side_by_side as side_by_side
    from wordbyword.text.dataset import prepare as prepare
    from wordbyword.text.export import write_split as write_split
    from wordbyword.text.report import describe as describe
    from wordbyword.training.loop import fit as fit
    from wordbyword.translation.comparison import compare as compare
    from wordbyword.translation.comparison import differences as differences
    from wordbyword.translation.comparison import worst as worst
    from wordbyword.translation.held_out import evaluate_run as evaluate_run
    from wordbyword.translation.meaning import similarities as similarities
    from wordbyword.translation.resume import resume as resume
    from wordbyword.translation.systems import score as score
    from wordbyword.translation.tables import Table as Table
    from wordbyword.translation.train import train as train
    from wordbyword.translation.translator import Translator as Translator
    from wordbyword.translation.translator import load as load
    from wordbyword.translation.writer import load_language_model as load_language_model
    from wordbyword.translation.writer import train_language_model as train_language_model

# Imported on first use: PyTorch takes seconds, and `wordbyword --help` should not.
_HOMES = {
    "load_pairs": "corpora.catalogue",
    "load_sentences": "corpora.catalogue",
    "WordByWordError": "errors",
    "prepare": "text.dataset",
    "describe": "text.report",
    "evaluate_run": "translation.held_out",
    "resume": "translation.resume",
    "train": "translation.train",
    "load": "translation.translator",
    "Translator": "translation.translator",
    "write_split": "text.export",
    "score": "translation.systems",
    "compare": "translation.comparison",
    "worst": "translation.comparison",
    "differences": "translation.comparison",
    "similarities": "translation.meaning",
    "Table": "translation.tables",
    "side_by_side": "fast.processes",
    "Background": "fast.processes",
    "fit": "training.loop",
    "train_language_model": "translation.writer",
    "load_language_model": "translation.writer",
}
__all__ = list(_HOMES)

# Colab's requests frowns at any chardet after 5. It uses it only to guess a web page's encoding.
warnings.filterwarnings("ignore", "urllib3 .* or chardet .* supported version")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wordbyword' has no attribute {name!r}")
    return getattr(import_module(f"wordbyword.{_HOMES[name]}"), name)
