"""Everything that decides a training run, and the named presets."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from wordbyword.settings import Settings, unknown

Fraction = Annotated[float, Field(ge=0, lt=1)]


class Config(Settings):
    """The defaults are the preset `quick`."""

    preset: str = "quick"
    model: str = "attention"
    attention: Literal["dot", "additive"] = "dot"
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 128
    layers: PositiveInt = 1
    bidirectional: bool = True  # recurrent encoders only
    heads: PositiveInt = 4  # Transformer only
    dropout: Fraction = 0.0
    members: PositiveInt = 1  # more than one makes an ensemble

    epochs: PositiveFloat = 1.8
    min_steps: PositiveInt = 120  # so that a tiny corpus is still learned
    max_steps: PositiveInt = 1500  # and a huge one does not take all day
    steps: PositiveInt | None = None  # if given, overrules the three above
    batch_tokens: PositiveInt = 1400
    learning_rate: PositiveFloat = 0.01  # AdamW: embeddings and vectors
    matrix_rate: PositiveFloat = 0.035  # Muon: matrices
    weight_decay: NonNegativeFloat = 0.2
    label_smoothing: Fraction = 0.2
    clip_norm: PositiveFloat = 1.0
    validations: PositiveInt = 4  # points on the validation curve; a run is saved at each

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"

    def total_steps(self, batches_per_epoch: int) -> int:
        wanted = round(self.epochs * batches_per_epoch)
        return self.steps or min(max(wanted, self.min_steps), self.max_steps)


# Tuned on Tatoeba's validation set. docs/performance.md has what they reach.
PRESETS: dict[str, dict[str, Any]] = {
    "quick": {},
    "lesson": {
        "width": 192, "epochs": 4.6, "min_steps": 200, "max_steps": 6000, "matrix_rate": 0.02,
        "validations": 6,
    },
    "best": {
        "members": 3, "width": 256, "layers": 2, "dropout": 0.2, "epochs": 19, "min_steps": 500,
        "max_steps": 20_000, "batch_tokens": 2000, "matrix_rate": 0.015, "weight_decay": 0.25,
        "label_smoothing": 0.1, "validations": 15,
    },
}  # fmt: skip
TRANSFORMER_CHANGES: dict[str, dict[str, Any]] = {
    "quick": {"matrix_rate": 0.02},
    "lesson": {"width": 144, "layers": 2},
    "best": {"width": 192, "dropout": 0.12, "epochs": 21},
}
SYNTHETIC_SHARE = 0.2  # the phrasebook is so regular that it is learned in far fewer epochs


def preset_config(preset: str, transformer: bool, synthetic: bool, **settings: Any) -> Config:
    """A preset, fitted to the model and the corpus, and then changed by `settings`."""
    if preset not in PRESETS:
        raise unknown("preset", preset, list(PRESETS))
    values = PRESETS[preset] | (TRANSFORMER_CHANGES[preset] if transformer else {})
    if synthetic:
        values["epochs"] = Config(**values).epochs * SYNTHETIC_SHARE
    if "epochs" in settings:  # whoever names a number of epochs means it
        values |= {"min_steps": 1, "max_steps": 10**9}
    return Config(preset=preset, **values | settings)
