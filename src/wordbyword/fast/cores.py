"""Share the processor with other programs, without changing any result.

Between two operations PyTorch's threads spin, which is fastest while each has a core to itself.
Once a core is shared, they spend their turns spinning for a thread that is not running, and
training takes up to thirty times as long. Fewer threads would cure that, but round differently;
OpenMP's own setting is read only as PyTorch loads, and slows a lone run.

GNU OpenMP does stop spinning, at any moment, when it holds more threads than there are cores.
So for as long as the cores are contested, we hold some threads that do nothing.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

LOOK = 0.05  # seconds over which we measure our share of the cores
LONGEST_PAUSE = 3.2  # seconds between looks, while they stay contested
_watching = threading.Lock()  # a second watcher would take the first one's idlers for a rival


@contextmanager
def sharing_cores(device: torch.device) -> Iterator[None]:
    """Watch for other programs while the block computes on the CPU."""
    threads, done = torch.get_num_threads(), threading.Event()
    wanted = sys.platform == "linux" and device.type == "cpu" and threads > 1
    if not (wanted and _watching.acquire(blocking=False)):
        yield
        return
    try:
        threading.Thread(target=_watch, args=(threads, done), name="wordbyword-cores").start()
        yield
    finally:
        done.set()
        _watching.release()


def _watch(threads: int, done: threading.Event) -> None:
    pause = LOOK
    while True:
        wall, processor = time.perf_counter(), time.process_time()
        if done.wait(LOOK):
            return
        share = (time.process_time() - processor) / (time.perf_counter() - wall) / threads
        if share > 0.85:  # spinning threads use all the time that they are given
            pause = LOOK
            continue
        teams = (len(os.sched_getaffinity(0)) - 1) // (threads - 1)
        idlers = [threading.Thread(target=_idle, args=(pause, done)) for _ in range(teams or 1)]
        for idler in idlers:
            idler.start()
        for idler in idlers:
            idler.join()
        pause = min(2 * pause, LONGEST_PAUSE)


def _idle(seconds: float, done: threading.Event) -> None:
    torch.ones(1 << 17)  # large enough to start a team of threads, which lives as long as we do
    done.wait(seconds)
