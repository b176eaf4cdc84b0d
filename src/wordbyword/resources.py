"""The files that ship with the package."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def shipped(name: str) -> dict[str, Any]:
    """The contents of data/NAME.toml."""
    return tomllib.loads((files("wordbyword.data") / f"{name}.toml").read_text(encoding="utf-8"))
