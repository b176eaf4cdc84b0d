"""The pretrained models that the course uses, each at one revision on Hugging Face."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from wordbyword.corpora.download import PAUSES, TIMEOUT, shared_if_set
from wordbyword.errors import ModelUnavailable
from wordbyword.extras import extra
from wordbyword.settings import unknown


class Published(NamedTuple):
    name: str
    revision: str
    megabytes: int
    licence: str

    def __repr__(self) -> str:
        return f"{self.name} ({self.megabytes} MB, {self.licence})"


DISTILGPT2 = Published(
    "distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa", 354, "Apache 2.0"
)
MINILM = Published(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91,
    "Apache 2.0",
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
    "Apache 2.0",
)
PUBLISHED = (DISTILGPT2, MINILM, MULTILINGUAL)
FILES = ("config.json", "tokenizer.json", "model.safetensors")


def mode() -> str:
    """ "none" uses no model, cached or not. "real" makes a missing one an error in lessons too."""
    chosen = os.environ.get("WORDBYWORD_MODELS", "")
    if chosen not in ("", "none", "real"):
        raise unknown("WORDBYWORD_MODELS", chosen, ["none", "real"])
    return chosen


def fetch(model: Published) -> Path:
    """The folder that holds the model's files. A full cache is only read."""
    if mode() == "none":
        raise ModelUnavailable(f"{model.name} is switched off by WORDBYWORD_MODELS=none")
    hub = extra("huggingface_hub")
    for file in FILES:
        path = hub.try_to_load_from_cache(model.name, file, revision=model.revision)
        try:
            if not isinstance(path, str):
                _require_network(hub, model)
                with shared_if_set("HF_HOME"):
                    path = hub.hf_hub_download(model.name, file, revision=model.revision)
        except Exception as error:  # its HTTP library's errors share no other base with its own
            raise ModelUnavailable(
                f"{model!r} is not in the cache and could not be fetched ({type(error).__name__}). "
                "Where Hugging Face can be reached, run: wordbyword fetch --models"
            ) from error
    return Path(path).parent


def _require_network(hub: Any, model: Published) -> None:
    """Short tries, and only one unless it stalls. A download would go on trying for minutes."""
    address = hub.hf_hub_url(model.name, FILES[0], revision=model.revision)
    for tries_left in reversed(range(len(PAUSES))):
        try:
            hub.get_hf_file_metadata(address, timeout=TIMEOUT)
            return
        except Exception as error:
            if not tries_left or type(error).__name__ != "ReadTimeout":
                raise
