"""Train through the command, as a user would, and score on the run's test split."""

import sys
from functools import cache
from pathlib import Path

from measure import run

import wordbyword
from wordbyword.corpora.download import cache_folder

WORK = Path(__file__).resolve().parent.parent / ".benchmarks"
RUNS = WORK / "runs"
COMMAND = [sys.executable, "-m", "wordbyword"]
SWEDISH = ["--data", cache_folder() / "swe.txt", "--languages", "en,sv"]


@cache
def tatoeba():
    return wordbyword.prepare(wordbyword.load_pairs("tatoeba"))


def training(name, *options, device="cpu"):
    return [*COMMAND, "train", "--out", RUNS / name, "--overwrite", "--device", device, *options]


def train(name, *options, beams=(1, 5), device="cpu", model=None, env=None):
    done = run(training(name, *options, device=device), env=env)
    translator = wordbyword.load(RUNS / name, device, model)
    judges = translator.judges.parameters() if translator.judges else ()
    result = {
        "parameters": translator.size + sum(weight.numel() for weight in judges),
        "steps": translator.history.steps,
        "seconds": done.seconds,
        "loop_seconds": translator.history.seconds,
        "peak_mb": done.peak_mb,
    }
    for beam in beams:
        result[f"bleu_{beam}"] = wordbyword.evaluate_run(translator, beam=beam)["bleu"]
    print(name, result, flush=True)
    return result


def three_seeds(name, *options, **more):
    return [train(f"{name}-{seed}", *options, "--seed", seed, **more) for seed in range(3)]
