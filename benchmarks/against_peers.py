"""Training against eole, and decoding against CTranslate2."""

import statistics
from functools import partial

import numpy as np
import torch
from measure import AVX2, best_of
from ours import RUNS, WORK, tatoeba, three_seeds, train
from peer import Peer

import wordbyword
from wordbyword.training.devices import choose_precision

STEPS = 1100  # the peer's run that we race
SHORTER, LONGER = 700, 1500  # and two more, for its curve


def race():
    """In the processor's best precision; and if that is bfloat16, again as if it had AVX2 alone."""
    eole, quick = Peer(WORK, tatoeba()), ["--preset", "quick"]
    precision = str(choose_precision("auto", torch.device("cpu"))).removeprefix("torch.")
    results = {"races": {}}
    if precision == "bfloat16":
        results["races"]["float32, limited to AVX2"] = {
            "eole": eole.train(STEPS, "float32", AVX2),
            "quick": three_seeds("avx2", *quick, "--set", "precision=float32", env=AVX2),
        }
    curve = {steps: eole.train(steps, precision) for steps in (SHORTER, LONGER, STEPS)}
    results["curve"] = [curve[steps] for steps in sorted(curve)]
    results["quick"] = three_seeds("quick", *quick)
    name = f"{precision}, {torch.backends.cpu.get_cpu_capability()}"
    results["races"][name] = {"eole": curve[STEPS], "quick": results["quick"]}
    return results


def decoding():
    """Needs the models that `race` and `presets` leave."""
    train("like-size", "--set", "width=168", beams=())
    eole, sentences = Peer(WORK, tatoeba()), [pair.source for pair in tatoeba().pairs.test]
    runs = {
        "`lesson`, narrowed to its size": "like-size",
        "`lesson`": "lesson-0",
        "`quick`": "quick-0",
        "`lesson`, Transformer": "transformer",
    }
    models = {label: wordbyword.load(RUNS / name, "cpu") for label, name in runs.items()}
    peer, ours = [], {label: [] for label in models}
    for _ in range(3):  # in turns, so that a slow minute of the machine's falls on no one model
        peer.append(eole.sentences_a_second(torch.get_num_threads()))
        for label, model in models.items():
            ours[label].append([_seconds(model, sentences, beam) for beam in (1, 5)])
    results = {}
    for label, model in models.items():
        tokens, strings, one = np.min(ours[label], axis=0).T
        results[label] = {
            "parameters": model.size,
            "tokens": list(len(sentences) / tokens),
            "strings": list(len(sentences) / strings),
            "one_ms": list(1000 * one),
        }
    return {"peer": list(np.max(peer, axis=0)), "ours": results}


def _seconds(model, sentences, beam):
    """For all of them as tokens, for all as strings, and for the median one alone."""
    tokens = [sentence for line in sentences for sentence in model.read(line)]
    each = [best_of(1, partial(model.translate, line, beam)) for line in sentences[::12]]
    return (
        best_of(3, partial(model._search_all, tokens, beam, 1.0, False)),
        best_of(3, partial(model.translate, sentences, beam)),
        statistics.median(each),
    )
