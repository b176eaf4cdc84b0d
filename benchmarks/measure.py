"""Time a command, and find its peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Done(NamedTuple):
    seconds: float
    peak_mb: int
    output: str


# Importing wordbyword bounds PyTorch's kernel caches. That must not be passed on to the peer.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.endswith("_CACHE_CAPACITY")} | {
    "WORDBYWORD_CORPUS": "real",
    "MPLBACKEND": "Agg",
}
# Linux starts a child's peak at its parent's size, so a small process does the launching.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("\\n", time.perf_counter() - started, peak)
sys.exit(code)
"""


def run(command, cwd=None, stdin=None):
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        cwd=cwd,
        env=_ENVIRONMENT,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}")
    *_, seconds, peak = done.stdout.split()
    return Done(float(seconds), int(peak) // 1024, done.stdout)


def best_of(times, work):
    """The shortest of several timings: other programs can only make one longer."""
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)
