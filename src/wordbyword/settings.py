"""Typed settings that explain their own mistakes."""

import difflib
from typing import Any

import pydantic

from wordbyword.errors import WordByWordError


class Settings(pydantic.BaseModel):
    """A frozen record whose fields are checked when it is made."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] == "extra_forbidden":
                raise unknown("setting", name, list(type(self).model_fields)) from None
            raise WordByWordError(f"{name}={problem['input']!r}: {problem['msg']}") from None


def unknown(kind: str, name: object, choices: list[str]) -> WordByWordError:
    """The error for a name that is not among the choices."""
    close = difflib.get_close_matches(str(name), choices, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return WordByWordError(f"unknown {kind} {name!r}: {advice}")
