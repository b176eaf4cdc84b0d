"""The libraries that only pretrained models need."""

from importlib import import_module
from typing import Any

from wordbyword.errors import ModelUnavailable


def extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ModelUnavailable(
            f'pretrained models need {module}: in the clone, pip install ".[pretrained]"'
        ) from error
