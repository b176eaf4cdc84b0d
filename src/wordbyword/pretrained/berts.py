"""A published BERT's weights, under the names that `models.bert` gives them."""

import json
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from wordbyword.models.bert import Bert

_IN_A_LAYER = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def bert_weights(folder: Path, layers: int) -> dict[str, Tensor]:
    """Those of its first `layers` layers."""
    published = safetensors.torch.load_file(folder / "model.safetensors")
    # BERT can read two sentences, with a vector to mark each. Ours is always the first.
    first = published["embeddings.token_type_embeddings.weight"][0]
    weights = {
        "embedding.weight": published["embeddings.word_embeddings.weight"],
        "positions.weight": published["embeddings.position_embeddings.weight"] + first,
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = published[f"embeddings.LayerNorm.{kind}"]
        for i in range(layers):
            for ours, theirs in _IN_A_LAYER.items():
                weights[f"layers.{i}.{ours}.{kind}"] = published[
                    f"encoder.layer.{i}.{theirs}.{kind}"
                ]
            three = (
                f"encoder.layer.{i}.attention.self.{p}.{kind}" for p in ("query", "key", "value")
            )
            weights[f"layers.{i}.self_attn.in_proj_{kind}"] = torch.cat(
                [published[n] for n in three]
            )
    return weights


def load_bert(folder: Path) -> Bert:
    shape = json.loads((folder / "config.json").read_bytes())
    sizes = ("vocab_size", "num_hidden_layers", "hidden_size", "num_attention_heads")
    with torch.random.fork_rng([]):
        bert = Bert(*(shape[size] for size in sizes))
    bert.load_state_dict(bert_weights(folder, len(bert.layers)))
    return bert.eval()


def pieces_of(folder: Path) -> list[str]:
    """A WordPiece vocabulary, in the order of its ids."""
    ids = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    return sorted(ids, key=ids.get)
