"""Measure all that docs/performance.md reports: python benchmarks/run.py [PART ...]

Each part's figures replace its entry in results.json, from which report.py writes the tables.
Leave the machine idle while it runs.
"""

import json
import os
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import report
import torch
from measure import best_of, run
from peer import TRIALS, Peer

import wordbyword
from wordbyword.corpora.download import cache_folder
from wordbyword.models.bigram import initial_weights, learned_log_probabilities
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity
from wordbyword.resources import shipped
from wordbyword.teaching.number_probes import number_probes
from wordbyword.teaching.plots import attention_map
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.text.numbers import share_kept
from wordbyword.training.bigram import one_thread, sgd_epoch, train_on_counts
from wordbyword.translation.comparison import over_seeds

WORK = Path(__file__).resolve().parent.parent / ".benchmarks"
COMMAND = [sys.executable, "-m", "wordbyword"]


@cache
def tatoeba():
    return wordbyword.prepare(wordbyword.load_pairs("tatoeba"))


def train(name, *options, beams=(1,), device="cpu"):
    """Train through the command, as a user would, and score on the run's test split."""
    out = WORK / "runs" / name
    done = run([*COMMAND, "train", "--out", out, "--overwrite", "--device", device, *options])
    translator = wordbyword.load(out, device)
    result = {
        "parameters": translator.size,
        "steps": translator.history.steps,
        "seconds": done.seconds,
        "loop_seconds": translator.history.seconds,
        "peak_mb": done.peak_mb,
    }
    for beam in beams:
        result[f"bleu_{beam}"] = wordbyword.evaluate_run(translator, beam=beam)["bleu"]
    print(name, result, flush=True)
    return result


def speed(translate, count):
    return {f"beam_{beam}": count / translate(beam) for beam in (1, 5)}


def peer():
    eole, test, results = Peer(WORK, tatoeba()), tatoeba().pairs.test, {}
    for name, changes in {"tuned": TRIALS["tuned"], "reference": ()}.items():
        results[name] = eole.train(*changes)
        for beam in (1, 5):
            results[name][f"bleu_{beam}"] = eole.translate(test, beam)[0].bleu
    results["sentences_a_second"] = speed(
        lambda beam: min(eole.translate(test, beam, batch)[1] for batch in (64, 256, 1024)),
        len(test),
    )
    return results


def peer_tuning():
    eole, validation = Peer(WORK, tatoeba()), tatoeba().pairs.validation
    return {
        name: eole.train(*changes) | {"bleu": eole.translate(validation)[0].bleu}
        for name, changes in TRIALS.items()
    }


def presets():
    results = {
        preset: [
            train(preset, "--preset", preset, "--seed", seed, beams=(1, 5)) for seed in range(3)
        ]
        for preset in ("quick", "lesson")
    }
    for name, options in {
        "encoder-decoder": ["--model", "encoder-decoder"],
        "additive": ["--attention", "additive"],
        "transformer": ["--model", "transformer"],
    }.items():
        results[name] = [train(name, *options, beams=(1, 5))]
    attention_map(wordbyword.load(WORK / "runs/lesson"), *shipped("probes")["pairs"][0])
    plt.savefig(report.DOCS / "attention.png", dpi=75)  # the README's picture
    return results


def best():
    return [train("best", "--preset", "best", beams=(1, 5))]


def best_transformer():
    return [train("best-transformer", "--preset", "best", "--model", "transformer", beams=(1, 5))]


def decoding():
    """Needs the runs that `presets` leaves."""
    sentences, results = [pair.source for pair in tatoeba().pairs.test], {}
    for name in ("lesson", "transformer"):
        model = wordbyword.load(WORK / "runs" / name, "cpu")
        results[name] = speed(
            lambda beam, m=model: best_of(3, lambda: m.translate(sentences, beam)), len(sentences)
        )
        for beam in (1, 5):
            each = [
                best_of(1, lambda m=model, s=s, b=beam: m.translate(s, b)) for s in sentences[::6]
            ]
            results[name][f"one_{beam}_ms"] = 1000 * statistics.median(each)
    return results


def bigram():
    text = prepare_text(wordbyword.load_sentences("brown"))
    size, validation, test = len(text.vocabulary), bigrams(text.validation), bigrams(text.test)

    def fresh():
        return [w.astype(np.float32) for w in initial_weights(size, 100, np.random.default_rng(0))]

    weights, spent, results = fresh(), 0.0, {}
    shuffled = random.Random(0).sample(text.train, len(text.train))
    for start in range(0, len(shuffled), 1000):
        with one_thread():
            spent += best_of(1, lambda s=start: sgd_epoch(*weights, shuffled[s : s + 1000], 0.01))
        table = np.exp(learned_log_probabilities(*weights))
        results["sgd"] = {"seconds": spent, "perplexity": perplexity(table, *test)}
        if results["sgd"]["perplexity"] <= 61.9:
            results.setdefault("sgd_reached", results["sgd"])

    pairs = bigrams(text.train)
    trace, started = [], time.perf_counter()
    counts, spent = count_bigrams(*pairs, size), 0.0
    for step, weights in enumerate(train_on_counts(*fresh(), counts), 1):
        spent += time.perf_counter() - started
        table = np.exp(learned_log_probabilities(*weights))  # scoring is not timed
        trace.append((perplexity(table, *validation), perplexity(table, *test), spent, step))
        if step == 100:
            break
        started = time.perf_counter()
    for name, (_, score, seconds, step) in {
        "reached": next(point for point in trace if point[1] <= 61.9),
        "stopped": min(trace),
    }.items():
        results[name] = {"seconds": seconds, "perplexity": score, "steps": step}
    for name, table in {"add_0.1": add_k(counts, 0.1), "kneser_ney": kneser_ney(counts)}.items():
        results[name] = {"perplexity": perplexity(table, *test)}
    writer = wordbyword.train_language_model(text, epochs=2, device="cpu", progress=False)
    results["gru"] = {"seconds": writer.history.seconds, "perplexity": writer.perplexity(text.test)}
    return results


def interfaces():
    """Needs the runs that `presets` leaves."""
    prepare = "import wordbyword as w; w.prepare(w.load_pairs('tatoeba'))"
    translate = [*COMMAND, "translate", WORK / "runs" / "lesson"]
    many = "".join(pair.source + "\n" for pair in tatoeba().corpus.pairs)
    commands = {
        "help": ([*COMMAND, "--help"], None),
        "prepare": ([sys.executable, "-c", prepare], None),
        "translate_one": (translate, "Where is my umbrella?\n"),
        "translate_all": (translate, many),
        "evaluate": ([*COMMAND, "evaluate", WORK / "runs" / "lesson"], None),
    }
    return {
        name: min(run(command, stdin=stdin).seconds for _ in range(3))
        for name, (command, stdin) in commands.items()
    }


def scale():
    """One epoch on Tatoeba, and on ten copies of it that numbers make distinct."""
    results, rng = {}, random.Random(0)
    for copies in (1, 10):
        path = WORK / f"times-{copies}.tsv"
        with path.open("w", encoding="utf-8") as file:
            for copy in range(copies):
                for pair in rng.sample(tatoeba().corpus.pairs, len(tatoeba().corpus.pairs)):
                    file.write(f"{copy} {pair.source}\t{copy}{pair.target}\n")
        results[copies] = train(
            "scale", "--data", path, "--set", "epochs=1", "--preset", "quick", beams=()
        )
    return results


def precision():
    """`quick` in each precision."""
    quick = ["--preset", "quick"]
    return {
        name: train("precision", *quick, "--set", f"precision={name}")
        for name in ("bfloat16", "float32")
    }


def layer():
    """`quick` in float32 with fast/ and without it, for each kind of model."""
    quick = ["--preset", "quick", "--set", "precision=float32"]
    return {
        name: [train("layer", *quick, "--model", name, *off) for off in ([], ["--no-fast"])]
        for name in ("attention", "transformer", "classic", "classic-attention")
    }


def numbers():
    """Each preset with stand-ins and without, from three seeds, on the validation set."""
    probes, results = number_probes(), {}
    for preset in ("quick", "lesson"):
        scored, kept = {}, {}
        for keep in (False, True):
            options = {"preset": preset, "keep_numbers": keep, "device": "cpu", "progress": False}
            runs = [wordbyword.train(tatoeba(), seed=seed, **options) for seed in range(3)]
            scored[keep] = [one.evaluate(tatoeba().pairs.validation) for one in runs]
            kept[keep] = [share_kept(probes, one.translate(probes)) for one in runs]
        with mock.patch("wordbyword.translation.insisting.NUDGES", ()):
            unaided = [share_kept(probes, one.translate(probes)) for one in runs]
        results[preset] = {
            "bleu": [[one.bleu for one in scored[keep]] for keep in (False, True)],
            "gain": over_seeds(scored[True], scored[False]),
            "kept": list(map(statistics.mean, (kept[False], unaided, kept[True]))),
        }
        print(preset, results[preset], flush=True)
    return results


def sharing():
    """One alone, and two at once until both have ended. Each is the median of three."""
    script = (
        "import torch, wordbyword as w; w.train(w.prepare(w.load_pairs()), preset='quick', "
        "progress=False)"
    )

    def quick(*options):
        out = WORK / "runs" / "sharing"
        return lambda i: [
            *COMMAND, "train", "--preset", "quick", "--out", f"{out}{i}", "--overwrite", *options
        ]  # fmt: skip

    def lesson(name):
        return lambda i: [sys.executable, WORK.parent / "lessons" / f"{name}.py"]

    def together(command, count):
        with ThreadPoolExecutor(count) as pool:
            return max(done.seconds for done in pool.map(run, map(command, range(count))))

    commands = {
        "`train --preset quick`": quick(),
        "The same in float32": quick("--set", "precision=float32"),
        "The same from a script that imports torch first": lambda i: [sys.executable, "-c", script],
        "Lesson 02, in NumPy": lesson("02_neural_bigram"),
        "Lesson 05": lesson("05_encoder_decoder"),
    }
    return {
        name: [statistics.median(together(command, count) for _ in range(3)) for count in (1, 2)]
        for name, command in commands.items()
    }


def languages():
    swedish = ["--data", cache_folder() / "swe.txt", "--languages", "en,sv"]
    directions = {
        "English → Swedish": swedish,
        "Swedish → English": [*swedish, "--reverse"],
        "Chinese → English": ["--reverse"],
    }
    if not swedish[1].exists():
        raise SystemExit(f"put ManyThings' English-Swedish pairs at {swedish[1]}")
    return {
        name: {
            p: train("language", *options, "--preset", p, beams=(1, 5)) for p in ("quick", "lesson")
        }
        for name, options in directions.items()
    }


def cuda():
    """`lesson` on a GPU, in its default precision and in float32."""
    return {
        "gpu": torch.cuda.get_device_name(),
        "auto": train("cuda", device="cuda"),
        "float32": train("cuda", "--set", "precision=float32", device="cuda"),
    }


USUAL = [
    peer,
    presets,
    decoding,
    interfaces,
    bigram,
    scale,
    precision,
    layer,
    numbers,
    sharing,
    languages,
    best,
    best_transformer,
]

if __name__ == "__main__":
    os.environ["WORDBYWORD_CORPUS"] = "real"
    parts = {part.__name__.replace("_", "-"): part for part in [*USUAL, peer_tuning, cuda]}
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"unknown part {unknown.pop()}: choose from {', '.join(parts)}")
    WORK.mkdir(exist_ok=True)
    for part in [parts[name] for name in sys.argv[1:]] or USUAL:
        measured = part()
        results = json.loads(report.RESULTS.read_text()) if report.RESULTS.exists() else {}
        results[part.__name__] = measured
        text = json.dumps(
            json.loads(json.dumps(results), parse_float=lambda x: round(float(x), 3)), indent=1
        )
        report.RESULTS.write_text(text + "\n")
        print(part.__name__, "done", flush=True)
    report.write()
