"""The twin of `map` over a search's batches: a core does more with a whole one than with half."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

from wordbyword.fast import is_accelerated

MOST_WORKERS = 4  # more would wait for each other, since Python runs one thread at a time


def map_batches[Item, Result](
    model: nn.Module, work: Callable[[Item], Result], batches: Sequence[Item]
) -> list[Result]:
    cores = torch.get_num_threads()
    workers = min(cores, len(batches), MOST_WORKERS)
    if workers < 2 or not _can_be_shared(model):
        return list(map(work, batches))
    pool = ThreadPoolExecutor(workers, "wordbyword", torch.set_num_threads, (cores // workers,))
    try:
        return list(pool.map(work, batches))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # a new thread starts with the last number that was set


def _can_be_shared(model: nn.Module) -> bool:
    """A class of your own may keep something on itself between `encode` and `decode`."""
    homes = ("torch.nn.", "wordbyword.models.", "wordbyword.fast.")
    ours = all(type(module).__module__.startswith(homes) for module in model.modules())
    return ours and is_accelerated(model) and next(model.parameters()).is_cpu
