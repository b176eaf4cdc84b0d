"""Training against eole, and decoding against CTranslate2."""

import statistics
from functools import partial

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
    peer = Peer(WORK, tatoeba()).sentences_a_second(torch.get_num_threads())
    sentences, results = [pair.source for pair in tatoeba().pairs.test], {}
    runs = {
        "`lesson`, narrowed to its size": "like-size",
        "`lesson`": "lesson-0",
        "`quick`": "quick-0",
        "`lesson`, Transformer": "transformer",
    }
    for label, name in runs.items():
        model = wordbyword.load(RUNS / name, "cpu")
        tokens = [sentence for line in sentences for sentence in model.read(line)]
        row = results[label] = {"parameters": model.size, "tokens": [], "strings": [], "one_ms": []}
        for beam in (1, 5):
            search = partial(model._search_all, tokens, beam, 1.0, False)
            row["tokens"].append(len(sentences) / best_of(3, search))
            whole = partial(model.translate, sentences, beam)
            row["strings"].append(len(sentences) / best_of(3, whole))
            each = [best_of(1, partial(model.translate, line, beam)) for line in sentences[::12]]
            row["one_ms"].append(1000 * statistics.median(each))
    return {"peer": peer, "ours": results}
