"""Everything that decides a training run, and the named presets."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from wordbyword.errors import WordByWordError
from wordbyword.settings import Settings, unknown

Fraction = Annotated[float, Field(ge=0, lt=1)]


class LoopSettings(Settings):
    """What `fit` takes. The defaults are those of the preset `quick`."""

    epochs: PositiveFloat = 1.8
    min_steps: PositiveInt = 120  # so that a tiny corpus is still learned
    max_steps: PositiveInt = 1500  # and a huge one does not take all day
    steps: PositiveInt | None = None  # if given, overrules the three above
    batch_tokens: PositiveInt = 1400
    label_smoothing: Fraction = 0.2
    sampled_share: Annotated[float, Field(gt=0, le=1)] = 0.05  # of the vocabulary, in each step
    clip_norm: PositiveFloat = 1.0
    validations: PositiveInt = 4  # points on the validation curve; a run is saved at each
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    fast: bool = True

    def __init__(self, **values: Any) -> None:
        if "epochs" in values and not values.get("steps"):  # whoever names a number means it
            values = {"min_steps": 1, "max_steps": 10**9} | values
        super().__init__(**values)

    def total_steps(self, batches_per_epoch: int) -> int:
        wanted = round(self.epochs * batches_per_epoch)
        return self.steps or min(max(wanted, self.min_steps), self.max_steps)


class Config(LoopSettings):
    """Those, the optimiser's and the model's. A run sets, and records, the ones that bear on it."""

    preset: str | None = None
    optimizer: Literal["muon", "adam", "adamw"] = "muon"
    learning_rate: PositiveFloat = 0.01  # with Muon, of embeddings and vectors alone
    matrix_rate: PositiveFloat = 0.035
    weight_decay: NonNegativeFloat = 0.2
    decay_vectors: bool = False  # with Muon, whether biases and the scales of norms decay too
    encoder_rate: NonNegativeFloat = 0.0  # of a pretrained encoder; 0 keeps it frozen

    judging: NonNegativeFloat = 0.0  # the judges' steps, as a share of the run's; 0 is no judges
    keep_numbers: bool | None = None  # None goes by the corpus; a run records what was chosen

    model: str = "attention"
    attention: Literal["dot", "additive"] | None = None
    encoder: Literal["minilm"] | None = None  # pretrained, in place of the source embedding
    encoder_layers: Annotated[int, Field(ge=1, le=6)] = 4  # how many of its layers are used
    members: PositiveInt = 1  # more than one makes an ensemble
    # The constructor is given each of these that is not None, and then any of its own.
    width: PositiveInt | None = None
    layers: PositiveInt | None = None
    dropout: Fraction | None = None
    bidirectional: bool | None = None
    heads: PositiveInt | None = None
    positions: Literal["learned", "rotary"] | None = None
    arguments: dict[str, Any] | None = {}  # None: the model came built, and they are not known

    def recorded(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def changed(self, **values: Any) -> "Config":
        return Config(**self.recorded() | values)

    def for_loop(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, include=set(LoopSettings.model_fields))

    def for_constructor(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, include=set(SHAPE)) | (self.arguments or {})


SHAPE: dict[str, Any]
SHAPE = {
    "width": 128,
    "layers": 1,
    "dropout": 0.0,
    "bidirectional": True,
    "heads": 4,
    "positions": "rotary",
}
# Tuned on Tatoeba's validation set. docs/performance.md has what they reach.
PRESETS: dict[str, dict[str, Any]] = {
    "quick": {},
    "lesson": {
        "width": 192, "epochs": 4.6, "min_steps": 200, "max_steps": 6000, "matrix_rate": 0.02,
        "sampled_share": 0.1, "validations": 6,
    },
    "best": {
        "members": 2, "judging": 0.45, "width": 192, "layers": 2, "dropout": 0.18, "epochs": 18,
        "min_steps": 500, "max_steps": 15_000, "batch_tokens": 3000, "matrix_rate": 0.025,
        "weight_decay": 0.25, "label_smoothing": 0.1, "sampled_share": 0.1, "validations": 10,
    },
}  # fmt: skip
_PLAIN = {"optimizer": "adam", "label_smoothing": 0.0, "batch_tokens": 1000}
# What each family of models changes in them. The classic ones train as the lessons train them.
CHANGES: dict[str, dict[str, dict[str, Any]]] = {
    "gru": {
        "quick": {
            "width": 96, "epochs": 1.9, "batch_tokens": 1500, "matrix_rate": 0.045,
            "learning_rate": 0.012, "clip_norm": 0.25, "label_smoothing": 0.15, "validations": 2,
        },
    },
    "transformer": {
        "quick": {"matrix_rate": 0.02},
        "lesson": {"width": 144, "layers": 2},
        "best": {
            "width": 160, "heads": 8, "dropout": 0.08, "epochs": 16, "matrix_rate": 0.03,
            "judging": 0.5,
        },
    },
    "gpt": {
        "quick": {"layers": 2, "batch_tokens": 1000, "matrix_rate": 0.03},
        "lesson": {"width": 128, "layers": 3, "batch_tokens": 1000, "matrix_rate": 0.03},
        "best": {"width": 192, "layers": 3, "dropout": 0.12, "epochs": 16},
    },
    "classic": {
        "quick": _PLAIN,
        "lesson": _PLAIN | {"width": 128, "epochs": 4},
        "best": _PLAIN | {"width": 192, "epochs": 6, "learning_rate": 0.007},
    },
}  # fmt: skip
SYNTHETIC_SHARE = 0.2  # the phrasebook is so regular that it is learned in far fewer epochs


def preset_values(preset: str, family: str | None, synthetic: bool) -> dict[str, Any]:
    """A value for every setting, fitted to the model and the corpus."""
    if preset not in PRESETS:
        raise unknown("preset", preset, list(PRESETS))
    values = dict(Config(preset=preset, **SHAPE)) | PRESETS[preset]
    values |= CHANGES[family].get(preset, {}) if family else {}
    values["epochs"] *= SYNTHETIC_SHARE if synthetic else 1
    return values


def bearing_on(
    config: LoopSettings,
    given: Collection[str],
    own_loss: bool,
    ignored: dict[str, str] | None = None,
) -> dict[str, Any]:
    """The settings that make a difference. To have been given any other is an error.

    `ignored` adds to those that make none, each with the reason.
    """
    ignored = dict(ignored or {})
    if config.steps:
        ignored |= dict.fromkeys(["epochs", "min_steps", "max_steps"], "steps overrules it")
    if own_loss:
        ignored |= dict.fromkeys(
            ["label_smoothing", "sampled_share"], "it belongs to the built-in loss"
        )
    if not config.fast:
        ignored["sampled_share"] = "stock PyTorch scores every token"
    if isinstance(config, Config) and config.optimizer != "muon":
        ignored |= dict.fromkeys(["matrix_rate", "decay_vectors"], "it is Muon's")
        if config.optimizer == "adam":
            ignored["weight_decay"] = "plain Adam has none, and adamw has"
    if isinstance(config, Config) and not config.encoder:
        ignored |= dict.fromkeys(["encoder_rate", "encoder_layers"], "there is no encoder")
    for name in given:
        if name in ignored:
            raise WordByWordError(f"{name} would be ignored: {ignored[name]}. Leave it out")
    return {name: value for name, value in config if name not in ignored}
