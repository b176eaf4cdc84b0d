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


# What a processor without AVX-512 runs: these hold PyTorch, oneDNN and MKL to AVX2.
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
# Linux starts a child's peak at its parent's size, so a small process does the launching. It also
# watches the sum over the command's own children, which the system does not keep.
_LAUNCHER = """
import psutil, resource, subprocess, sys, threading, time
def watch():
    global together
    while True:
        time.sleep(1)
        try:
            sizes = [p.memory_info().rss for p in psutil.Process().children(recursive=True)]
        except psutil.Error:
            continue
        together = max(together, sum(sizes) // 1024)
together, started = 0, time.perf_counter()
threading.Thread(target=watch, daemon=True).start()
code = subprocess.call(sys.argv[1:])
peak = max(together, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
print("\\n", time.perf_counter() - started, peak)
sys.exit(code)
"""


def run(command, cwd=None, stdin=None, env=None):
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        cwd=cwd,
        env=os.environ | {"MPLBACKEND": "Agg"} | (env or {}),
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
