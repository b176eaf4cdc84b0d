"""A translator's run: all that is stored of it, and its way to and from a folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from wordbyword.fast import accelerate
from wordbyword.models.judges import Judges
from wordbyword.runs import network, version_1
from wordbyword.runs.folder import RUN, read_folder, write_folder
from wordbyword.text.codec import Codec
from wordbyword.text.dataset import TextSettings
from wordbyword.training.build import Model
from wordbyword.training.checkpoint import Checkpoint
from wordbyword.training.config import Config
from wordbyword.training.judging import build_judges
from wordbyword.training.loop import History


@dataclass(repr=False, eq=False)
class Run:
    model: Any  # an nn.Module with encode, decode and project
    source: Codec
    target: Codec
    config: Config
    text_settings: TextSettings
    corpus: dict[str, Any]  # as `describe_origin` gives it
    seen: Tensor  # a hash of each source sentence that it was trained on
    history: History
    loss: str | None = None  # the name of the user's own
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the runs that it went on from
    judges: Judges | None = None  # that rerank its beams

    def write(self, folder: Path, checkpoint: Checkpoint | None = None, name: str = RUN) -> None:
        """Save into a folder that is locked."""
        record, tensors = network.stored(network.TRANSLATOR, self.model, self.config, self.history)
        record |= {
            "corpus": self.corpus,
            "earlier": self.earlier,
            "loss": self.loss,
            "text_settings": self.text_settings.model_dump(),
            "source": self.source.to_json(),
            "target": self.target.to_json(),
        }
        tensors["seen"] = {"hashes": self.seen}
        if self.judges:
            tensors["judges"] = network.weights_of(self.judges)
        if checkpoint:
            tensors["checkpoint"] = checkpoint
        write_folder(folder, record, tensors, name)

    @classmethod
    def read_from(
        cls, folder: Path, device: str, model: Model | None, fast: bool = True, name: str = RUN
    ) -> tuple[Self, Checkpoint | None]:
        record, tensors = read_folder(folder, name)
        if record["version"] == 1:
            record = version_1.migrated_record(record, model)
        network.require_kind(record, network.TRANSLATOR, folder)
        source, target = _codec(record["source"]), _codec(record["target"])
        empty = network.unloaded(
            record, model, folder, len(source.vocabulary), len(target.vocabulary)
        )
        if record["version"] == 1:
            tensors = version_1.migrated_tensors(tensors, empty, record["config"].get("heads"))
        loaded, config, history = network.restored(empty, record, tensors, folder, device, fast)
        run = cls(
            loaded, source, target, config, TextSettings(**record["text_settings"]),
            record["corpus"], tensors["seen"]["hashes"], history, record["loss"], record["earlier"],
        )  # fmt: skip
        if "judges" in tensors:
            run.judges = build_judges(len(source.vocabulary), len(target.vocabulary))
            network.fill(run.judges, tensors["judges"], folder, device)
            accelerate(run.judges, fast)
        return run, tensors.get("checkpoint")


def _codec(stored: dict[str, Any]) -> Codec:
    kind = version_1.OldCodec if stored.get("rules") == 1 else Codec
    return kind.from_json({key: value for key, value in stored.items() if key != "rules"})
