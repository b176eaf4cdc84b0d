"""GPT-2's published weights, under the names that `models.gpt` gives them."""

import json
import re
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from wordbyword.extras import extra
from wordbyword.models.gpt import GPT
from wordbyword.pretrained.hub import DISTILGPT2, fetch

NAMES = {
    "wte": "embedding",
    "wpe": "positions",
    "h": "blocks",
    "ln_1": "norm1",
    "attn.c_attn": "attention.three",
    "attn.c_proj": "attention.output",
    "ln_2": "norm2",
    "mlp.c_fc": "feed_forward.0",
    "mlp.c_proj": "feed_forward.2",
    "ln_f": "norm",
}


def renamed(published: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, weight in published.items():
        if not name.endswith(".attn.bias"):  # that is the causal mask, and not a weight
            transposed = ".c_" in name and weight.ndim == 2  # nn.Linear's is (outputs, inputs)
            name = re.sub(r"(\w+\.c_)?\w+", lambda part: NAMES.get(part[0], part[0]), name)
            weights[name.removeprefix("transformer.")] = weight.T if transposed else weight
    return weights | {"output.weight": weights["embedding.weight"]}


def load_gpt2(kind: type[nn.Module] = GPT) -> tuple[nn.Module, Any]:
    """distilgpt2: a model of the given class, and its tokenizer."""
    tokenizers, folder = extra("tokenizers"), fetch(DISTILGPT2)
    shape = json.loads((folder / "config.json").read_bytes())
    with torch.random.fork_rng([]):
        model = kind(
            shape["vocab_size"], width=shape["n_embd"], layers=shape["n_layer"],
            heads=shape["n_head"], positions="learned", longest=shape["n_positions"],
        )  # fmt: skip
    model.load_state_dict(renamed(safetensors.torch.load_file(folder / "model.safetensors")))
    return model.eval(), tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
