"""Measure all that docs/performance.md reports: python benchmarks/run.py [PART ...]

A whole run replaces results.json, and rewrites the manual's figures and the README's from it.
Named parts are only printed, so that the published figures always come from one machine and one
version of the code. Leave the machine idle while it runs. A whole run that is cut short goes on
where it stopped, if the package has not changed since.
"""

import hashlib
import json
import os
import platform
import shutil
import sys
from pathlib import Path

import report
import torch
from against_peers import decoding, race
from interfaces import commands, seeds, sharing
from language_models import language_models
from ours import SWEDISH, WORK
from translators import best, best_transformer, cuda, languages, layer, numbers, presets, scale

import wordbyword


def machine():
    found = torch.cpu.get_capabilities()
    return {
        "processor": found["cpu_name"],
        "cores": torch.get_num_threads(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": bool(found.get("avx512_bf16")),
        "python": platform.python_version(),
        "torch": torch.__version__,
    }


def progress_file():
    """Where a whole run keeps its parts until it ends: a file for this code on this machine."""
    modules = sorted(Path(wordbyword.__file__).parent.rglob("*.py"))
    state = b"".join(map(Path.read_bytes, modules)) + repr(machine()).encode()
    return WORK / f"{hashlib.sha256(state).hexdigest()[:12]}.json"


# In this order, since some use the runs that earlier ones leave.
WHOLE = [
    machine, best, best_transformer, race, presets, decoding, seeds, layer, languages, commands,
    scale, numbers, language_models, sharing,
]  # fmt: skip

if __name__ == "__main__":
    os.environ["WORDBYWORD_CORPUS"] = "real"
    parts = {part.__name__.replace("_", "-"): part for part in [*WHOLE, cuda]}
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"unknown part {unknown.pop()}: choose from {', '.join(parts)}")
    chosen, results = [parts[name] for name in sys.argv[1:]] or WHOLE, {}
    if languages in chosen and not SWEDISH[1].exists():
        raise SystemExit(f"put ManyThings' English-Swedish pairs at {SWEDISH[1]}")
    WORK.mkdir(exist_ok=True)
    progress = progress_file()
    if chosen is WHOLE and progress.exists():
        results = json.loads(progress.read_text())
    for part in chosen:
        if part.__name__ not in results:
            measured = json.loads(json.dumps(part()), parse_float=lambda x: round(float(x), 3))
            results[part.__name__] = measured
            print(part.__name__, json.dumps(measured, ensure_ascii=False), flush=True)
        if chosen is WHOLE:
            progress.write_text(json.dumps(results, indent=1) + "\n")
    if chosen is WHOLE:
        progress.replace(report.RESULTS)
        shutil.copy(WORK / "attention.png", report.DOCS)
        report.write()
