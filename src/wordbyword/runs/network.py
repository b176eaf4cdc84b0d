"""What every kind of run stores: a network, its settings and its history."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import torch
from torch import Tensor, nn

from wordbyword.errors import WordByWordError
from wordbyword.fast import accelerate
from wordbyword.runs.folder import Record, Tensors
from wordbyword.training.build import Model, build_model, named_class
from wordbyword.training.config import Config
from wordbyword.training.devices import choose_device
from wordbyword.training.dry_run import probe
from wordbyword.training.loop import History

TRANSLATOR, LANGUAGE_MODEL = "translator", "language model"
_OPENED_BY = {TRANSLATOR: "load", LANGUAGE_MODEL: "load_language_model"}


def stored(kind: str, model: nn.Module, config: Config, history: History) -> tuple[Record, Tensors]:
    settings = config.recorded()
    try:
        json.dumps(settings, sort_keys=True)
    except TypeError:  # an argument such as activation=nn.ReLU
        settings["arguments"] = None
    record = {
        "kind": kind,
        "versions": {name: version(name) for name in ("wordbyword", "torch", "numpy")}
        | {"python": platform.python_version()},
        "config": settings,
        "history": asdict(history),
        "probe": None if named_class(config, kind == TRANSLATOR) else probe(model),
    }
    return record, {"weights": weights_of(model)}


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    weights = model.state_dict()
    return {name: weights[name] for name in _stored_names(model).values()}


def fill(model: nn.Module, weights: dict[str, Tensor], folder: Path, device: str) -> None:
    if _shapes(weights) != _shapes(weights_of(model)):
        raise _misfit(model, folder, "their names or shapes differ")
    model.load_state_dict({name: weights[first] for name, first in _stored_names(model).items()})
    model.to(choose_device(device)).eval()


def require_kind(record: Record, kind: str, folder: Path) -> None:
    if (found := record.get("kind", TRANSLATOR)) != kind:  # version 1 had no other
        raise WordByWordError(
            f"{folder} holds a {found}, not a {kind}: open it with {_OPENED_BY[found]}() in Python"
        )


def unloaded(record: Record, model: Model | None, folder: Path, *sizes: int) -> nn.Module:
    """The run's network, without its weights. Only `model` can bring in code that is not ours."""
    config = Config(**record["config"])
    if isinstance(model, str) and model != config.model:
        raise WordByWordError(f"{folder} was started with model={config.model}, and must keep it")
    if isinstance(model, str | None) and not named_class(config, len(sizes) == 2):
        raise WordByWordError(
            f"{folder} was trained from the class {config.model}. Name it with "
            f"--model FILE.py:{config.model} (in Python, model={config.model})"
        )
    return build_model(model, config, *sizes)


def restored(
    model: nn.Module, record: Record, tensors: Tensors, folder: Path, device: str, fast: bool
) -> tuple[nn.Module, Config, History]:
    """Put the weights into an `unloaded` network, if it is the one that they were made for."""
    fill(model, tensors["weights"], folder, device)
    if record["probe"] and not _alike(probe(model), record["probe"]):
        raise _misfit(model, folder, "it does not compute with them what the saved model did")
    accelerate(model, fast)
    history = History(**record["history"])
    history.validation = [(step, loss) for step, loss in history.validation]
    return model, Config(**record["config"]), history


def _stored_names(model: nn.Module) -> dict[str, str]:
    """A tied weight has several names, and is stored under the first."""
    first: dict[int, str] = {}
    weights = model.state_dict(keep_vars=True)
    return {name: first.setdefault(id(weight), name) for name, weight in weights.items()}


def _shapes(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in weights.items()}


def _alike(found: list[float], saved: list[float]) -> bool:
    """Loosely, since another device or precision rounds in another way."""
    a, b = (torch.tensor(logits).nan_to_num(0, 0, 0) for logits in (found, saved))
    return bool((a - b).abs().max() <= 0.02 * b.abs().max())


def _misfit(model: nn.Module, folder: Path, why: str) -> WordByWordError:
    return WordByWordError(
        f"the weights in {folder} do not fit {type(model).__name__}: {why}. Use the class as it "
        "was then. If it was given arguments, build it with them and pass that as model"
    )
