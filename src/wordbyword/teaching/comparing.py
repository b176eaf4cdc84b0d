"""Is this result that one? If not, how does it differ?"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from wordbyword.teaching.edition import say

_KINDS = {
    torch.Tensor: ("a PyTorch tensor", "Stay in tensors, and join any with torch.stack."),
    np.ndarray: ("a NumPy array", "np.array(...) makes one."),
    list: ("a list", "list(...) or .tolist() makes one."),
}


def same(a: Any, b: Any) -> bool:
    """Equal to within rounding, whatever the containers."""
    if (
        isinstance(a, np.ndarray)
        and isinstance(b, np.ndarray)
        and a.dtype.kind == b.dtype.kind == "f"
    ):
        return a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=1e-5, equal_nan=True)
    a, b = _plain(a), _plain(b)
    if isinstance(a, BaseException) or isinstance(b, BaseException):
        return type(a) is type(b) and str(a) == str(b)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) or (math.isnan(a) and math.isnan(b))
    return bool(a == b)


def difference(got: Any, expected: Any, parts: Sequence[str], what: str = "Your result") -> str:
    """For two results that are not the same."""
    if got is None:
        return f"{what} is None: is a `return` missing?"
    if isinstance(expected, tuple):
        names = parts or [f"item {i + 1}" for i in range(len(expected))]
        if not isinstance(got, tuple | list) or len(got) != len(expected):
            return f"It should return {len(expected)} things: {', '.join(map(say, names))}."
        wrong = next(i for i in range(len(got)) if not same(got[i], expected[i]))
        return difference(got[wrong], expected[wrong], (), f"In your result, {names[wrong]}")
    arrays = all(isinstance(value, torch.Tensor | np.ndarray) for value in (got, expected))
    if arrays and got.shape != expected.shape:
        return f"{what} has shape {tuple(got.shape)}, not {tuple(expected.shape)}."
    if not _finite(got) and _finite(expected):
        return (
            f"{what} holds inf or nan. A number overflowed, or something was divided by 0, or log "
            "was given 0 or a negative number."
        )
    return f"{what} differs from ours. Compare the two below."


def unfit(got: Any, expected: Any, parts: Sequence[str] = (), what: str = "the result") -> str:
    """Why a result with the right values would break the code that uses it, if it would."""
    if isinstance(expected, tuple):
        names = parts or [f"item {i + 1}" for i in range(len(expected))]
        return next(filter(None, map(unfit, got, expected, [()] * len(names), names)), "")

    def needed(wanted: str, yours: str) -> str:
        return f"The values are right, but the real run needs {what} to be {wanted}, and {yours}"

    of_type = f"yours is of type {type(got).__name__}."
    for kind, (description, advice) in _KINDS.items():
        if isinstance(expected, kind) and not isinstance(got, kind):
            return needed(description, f"{say(of_type)} {say(advice)}")
    if isinstance(expected, torch.Tensor) and got.dtype != expected.dtype:
        return needed(f"of type {expected.dtype}", f"yours is {got.dtype}.")
    if isinstance(got, torch.Tensor) and not isinstance(expected, torch.Tensor):
        return needed("a plain number", "yours is a tensor: use .item().")
    if isinstance(expected, int) and not isinstance(got, int | np.integer):
        return needed("a whole number", of_type)
    if isinstance(expected, list):
        return next(filter(None, (unfit(a, b, (), "each item") for a, b in zip(got, expected))), "")
    return ""


def labelled(label: str, value: Any) -> str:
    """A matrix's rows line up. Spaces cannot match the width of Chinese, so it goes under that."""
    text = _shown(value, len(label) + 3)
    if label.isascii() or "\n" not in text:
        return f"{label} = {text}"
    return f"{label} =\n  {_shown(value, 2)}"


def _shown(value: Any, indent: int) -> str:
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, tuple) and all(isinstance(item, str) for item in value):
        return repr(value)
    if isinstance(value, tuple):
        return f",\n{' ' * indent}".join(_shown(item, indent) for item in value)
    if isinstance(value, torch.Tensor):
        value = np.array(value.tolist())
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=3, suppress_small=True, prefix=" " * indent)
        return text.replace("\n\n", "\n")
    return f"{value:.4g}" if isinstance(value, float) else repr(_plain(value))[:500]


def _plain(value: Any) -> Any:
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _finite(value: Any) -> bool:
    value = _plain(value)
    if isinstance(value, list):
        return all(map(_finite, value))
    return not isinstance(value, float) or math.isfinite(value)
