"""Bound the memory of oneDNN, the CPU library that keeps a compiled kernel for every shape."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_CAPACITIES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "768", "LRU_CACHE_CAPACITY": "1"}


@contextmanager
def bounded_kernel_caches() -> Iterator[None]:
    """It sizes its caches on first use, from the environment, which we then leave as it was."""
    ours = {name: size for name, size in _CAPACITIES.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)
