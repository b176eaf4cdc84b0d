"""Open runs of format version 1.

The record and the tensors are migrated. The rules for reading and cutting text cannot be: a run's
ids and its split depend on them, so it keeps them, and `"rules": 1` marks that.
"""

import inspect
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from wordbyword.corpora.columns import named_as
from wordbyword.corpora.corpus import Corpus
from wordbyword.corpora.files import decode, unpack
from wordbyword.corpora.pair_file import aligned, pairs_of, without_home
from wordbyword.corpora.table import Row, Table, find_delimiter, split_rows
from wordbyword.models.ensemble import members_of
from wordbyword.runs.folder import Record, Tensors
from wordbyword.text.codec import Codec
from wordbyword.text.normalise import convert, normalise
from wordbyword.training.build import MODELS, Model
from wordbyword.training.config import SHAPE, Config, bearing_on

UNRECORDED = "?"  # in place of a loss's name: version 1 did not say whether a run had its own
_MAX_BYTES = 500_000_000
_HEADER_WORDS = ("languages", "codes", "sources", "targets", "neutral")
_OPTIMIZER_KEYS = {"mean": "exp_avg", "square": "exp_avg_sq", "steps": "step"}
_RENAMED = {
    r"^networks\.": "members.",
    r"\.rnn\.(?=[^.]+$)": ".",
    r"(?<![^.])embedding\.": "target_embedding.",
    r"\.own\.": ".self_attention.",
    r"\.cross\.": ".cross_attention.",
    r"_attention\.out\.": "_attention.output.",
    r"\.think\.": ".feed_forward.",
    **{rf"\.norms\.{i}\.": f".norm{i + 1}." for i in range(3)},
}


class OldCodec(Codec):
    def clean(self, sentence: str) -> str:
        if self.language != "zh" or self.script == "keep":
            return sentence
        return convert(sentence, "t2s" if self.script == "simplified" else "s2t")

    def fold(self, cleaned: str) -> str:
        return self.clean(normalise(cleaned)).lower()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"rules": 1}


def migrated_record(record: Record, model: Model | None) -> Record:
    codecs = {
        side: record[side] | {"rules": 1, "capitals": {"words": record[side]["capitals"]}}
        for side in ("source", "target")
    }
    added: Record = {"loss": UNRECORDED, "probe": None, "earlier": []}
    corpus = record["corpus"] | {"rules": 1, "columns": []}
    return record | codecs | added | {"corpus": corpus, "config": _config(record["config"], model)}


def migrated_tensors(tensors: Tensors, model: nn.Module, heads: int | None) -> Tensors:
    wanted = model.state_dict().keys()
    weights = {
        new: part
        for name, tensor in tensors["weights"].items()
        for new, part in _parts(name, tensor, wanted, heads)
    }
    migrated = tensors | {"weights": weights}
    if old := dict(tensors.get("checkpoint", {})):
        migrated["checkpoint"] = {"random.cpu": old.pop("random")}
        for entry, tensor in old.items():
            name, _, key = entry.rpartition(".")
            for new, part in _parts(name, tensor, wanted, heads):
                migrated["checkpoint"][f"optimizer.{new}.{_OPTIMIZER_KEYS[key]}"] = part
    return migrated


def read_pairs(files: list[Path], encoding: str) -> Corpus:
    """The pairs that version 1 found in these files. The run's record has their languages."""
    name = " + ".join(file.name for file in files)
    texts = [
        re.sub(r"\r\n?", "\n", decode(unpack(file, _MAX_BYTES)[1], used, name)).removesuffix("\n")
        for file, used in zip(files, encoding.split(",") * 2)
    ]
    if len(texts) == 2:
        pairs, skipped = pairs_of(aligned((text.split("\n") for text in texts), name), (0, 1), None)
    else:
        delimiter = find_delimiter(texts[0], name)
        table = Table(split_rows(texts[0], delimiter, name), delimiter=delimiter)
        columns = _columns(table)
        pairs, skipped = pairs_of(table, columns, _header(table, columns))
    places = tuple(map(without_home, files))
    return Corpus(name, pairs, ("und", "und"), encoding, tuple(skipped), files=places)


def _config(stored: dict[str, Any], model: Model | None) -> dict[str, Any]:
    """Version 1 recorded every setting, and gave a class those that its constructor named."""
    kind: type = nn.Module
    if isinstance(model, nn.Module):
        kind = type(members_of(model)[0])
    elif isinstance(model, type):
        kind = model
    elif stored["model"] in MODELS:
        kind = next(iter(MODELS[stored["model"]].values()))
    named = inspect.signature(kind).parameters
    if any(p.kind is p.VAR_KEYWORD for p in named.values()):
        named = inspect.signature(kind.__mro__[1]).parameters
    ignored = [name for name in SHAPE if name not in named]
    ignored += ["attention"] * (stored["model"] != "attention")
    config = Config(**stored, sampled_share=1, decay_vectors=True)  # as it always trained
    return bearing_on(config, (), False, dict.fromkeys(ignored, ""))


def _parts(
    name: str, tensor: Tensor, wanted: Collection[str], heads: int | None
) -> Iterator[tuple[str, Tensor]]:
    """What a tensor is now. Renaming stops at a name that the model has: it may be a user's."""
    for pattern, replacement in _RENAMED.items():
        name = name if name in wanted else re.sub(pattern, replacement, name)
    if heads and name not in wanted and name.endswith(".key_value.weight"):
        # For each head in turn, it held the rows of the keys and then those of the values.
        halves = tensor.view(heads, 2, -1, tensor.shape[1]).transpose(0, 1).flatten(1, 2)
        yield from zip((name.replace("key_value", half) for half in ("key", "value")), halves)
    else:
        yield name, tensor


def _columns(table: Table) -> list[int]:
    """The first two in which most rows have letters."""
    rows = table.sample()
    wordy = [
        i
        for i in range(min(table.usual_width(), 100))
        if 2 * sum(bool(re.search(r"[^\W\d]", "".join(row[i : i + 1]))) for row in rows) > len(rows)
    ]
    return wordy[:2] if len(wordy) >= 2 else [0, 1]


def _header(table: Table, columns: list[int]) -> Row | None:
    """The first row that has both sides, if both are known names of columns."""
    for row in table.rows:
        cells = [row.cells[i].strip() if i < len(row.cells) else "" for i in columns]
        if all(cells):
            return row if all(named_as(cell, *_HEADER_WORDS) for cell in cells) else None
    return None
