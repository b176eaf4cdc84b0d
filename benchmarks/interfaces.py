"""Whole commands and lessons: alone, side by side, and beside a rival."""

import sys
from concurrent.futures import ThreadPoolExecutor

from measure import run
from ours import COMMAND, RUNS, SWEDISH, WORK, training

import wordbyword


def commands():
    """On Swedish, which nothing was tuned to. Needs the runs that `languages` leaves."""
    lesson, quick = RUNS / "en-sv-lesson", RUNS / "en-sv-quick"
    pairs = wordbyword.load_pairs(SWEDISH[1]).pairs
    many = "".join(pair.source + "\n" for pair in pairs)
    listed = {
        "`--help`": (["--help"], None),
        "`data`": (["data", *SWEDISH[1:]], None),
        "`split`": (["split", *SWEDISH, "--out", WORK / "split", "--overwrite"], None),
        "`translate`, one sentence": (["translate", lesson], "Where is my umbrella?\n"),
        f"`translate`, all {len(pairs):,} sources": (["translate", lesson], many),
        "`evaluate`": (["evaluate", lesson], None),
        "`score`": (["score", lesson], None),
        "`compare`, two runs": (["compare", "--system", "a", quick, "--system", "b", lesson], None),
        "`worst`": (["worst", lesson], None),
        "`differences`": (["differences", quick, lesson], None),
    }
    return {
        label: run([*COMMAND, *words], stdin=stdin).seconds
        for label, (words, stdin) in listed.items()
    }


def seeds():
    """`quick` from several seeds in one command. `race` has them one after another."""
    return {
        count: run(training("seeds", "--preset", "quick", "--seed", *range(count))).seconds
        for count in (2, 3)
    }


def sharing():
    """One alone, and two at once until both have ended."""
    script = (
        "import torch, wordbyword as w; w.train(w.prepare(w.load_pairs()), preset='quick', "
        "progress=False)"
    )
    listed = {
        "`train --preset quick`": lambda i: training(f"sharing-{i}", "--preset", "quick"),
        "The same from a script that imports torch first": lambda i: [sys.executable, "-c", script],
        "Lesson 05": lambda i: [sys.executable, WORK.parent / "lessons/05_encoder_decoder.py"],
    }

    def together(command, count):
        with ThreadPoolExecutor(count) as pool:
            return max(done.seconds for done in pool.map(run, map(command, range(count))))

    return {label: [together(command, n) for n in (1, 2)] for label, command in listed.items()}
