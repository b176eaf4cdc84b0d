"""Python's garbage collector looks through every list that exists, again and again."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Hold it off while making many objects that are all to be kept: a corpus, or PyTorch."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def skip_the_last_search() -> None:
    """For `atexit`. But Triton, which PyTorch may load, would then print a long list of leaks."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()
