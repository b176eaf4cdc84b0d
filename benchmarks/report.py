"""Write results.json into the tables and the plot of docs/performance.md."""

import json
import re
from pathlib import Path
from statistics import mean

from wordbyword.teaching.plots import PALETTE, new_axes

RESULTS = Path(__file__).with_name("results.json")
DOCS = Path(__file__).resolve().parent.parent / "docs"


def translators(results):
    presets = results["presets"]
    return {
        "eole, reference": [results["peer"]["reference"]],
        "eole, tuned": [results["peer"]["tuned"]],
        "quick": presets["quick"],
        "lesson": presets["lesson"],
        "lesson, additive": presets["additive"],
        "lesson, no attention": presets["encoder-decoder"],
        "lesson, Transformer": presets["transformer"],
        "best": results["best"],
        "best, Transformer": results["best_transformer"],
    }


def training_table(results):
    yield "System", "Parameters", "Steps", "Command, s", "Loop, s", "Peak, MB", "BLEU", "Beam 5"
    for name, runs in translators(results).items():
        size = f"{runs[0]['parameters'] / 1e6:.1f} M" if "parameters" in runs[0] else "1.5 M"
        times = (f"{mean(run[key] for run in runs):.1f}" for key in ("seconds", "loop_seconds"))
        scores = (", ".join(f"{run[key]:.1f}" for run in runs) for key in ("bleu_1", "bleu_5"))
        yield name, size, runs[0]["steps"], *times, max(run["peak_mb"] for run in runs), *scores


def ratios_table(results):
    yield "How many times sooner", "Whole command", "Loop alone"
    systems = translators(results)
    for ours, theirs in [("quick", "reference"), ("quick", "tuned"), ("lesson", "reference")]:
        ratios = (
            f"{results['peer'][theirs][key] / mean(run[key] for run in systems[ours]):.1f}×"
            for key in ("seconds", "loop_seconds")
        )
        yield f"`{ours}` than eole, {theirs}", *ratios


def decoding_table(results):
    yield "Model", "Greedy, a second", "Beam 5, a second", "One sentence, ms", "With beam 5, ms"
    peer = results["peer"]["sentences_a_second"]
    yield "eole, reference", f"{peer['beam_1']:,.0f}", f"{peer['beam_5']:,.0f}", "", ""
    for name, label in {"lesson": "lesson", "transformer": "lesson, Transformer"}.items():
        ours = results["decoding"][name]
        rates = (f"{ours[key]:,.0f} ({ours[key] / peer[key]:.1f}×)" for key in peer)
        yield label, *rates, f"{ours['one_1_ms']:.1f}", f"{ours['one_5_ms']:.1f}"


def language_models_table(results):
    yield "Model", "Training, s", "Test perplexity"
    labels = {
        "add_0.1": "Counts, add-0.1",
        "kneser_ney": "Counts, Kneser-Ney",
        "sgd_reached": "Network by per-sentence SGD, first below 61.9",
        "sgd": "The same, after its epoch",
        "reached": "Network on the count matrix, first below 61.9",
        "stopped": "The same, stopped by validation",
        "gru": "GRU, two epochs",
    }
    for key, label in labels.items():
        row = results["bigram"][key]
        yield label, f"{row['seconds']:.2f}" if "seconds" in row else "", f"{row['perplexity']:.1f}"


def languages_table(results):
    yield "Direction", "Preset", "Command, s", "BLEU", "Beam 5"
    for direction, runs in results["languages"].items():
        for preset, run in runs.items():
            yield direction, preset, *(f"{run[k]:.1f}" for k in ("seconds", "bleu_1", "bleu_5"))


def commands_table(results):
    yield "From start to exit", "Seconds", "Peak, MB"
    labels = {
        "help": "`wordbyword --help`",
        "prepare": "Loading and preparing Tatoeba, in Python",
        "translate_one": "`translate`, one sentence",
        "translate_all": "`translate`, all 24,026 sources",
        "evaluate": "`evaluate`",
    }
    for key, label in labels.items():
        yield label, f"{results['interfaces'][key]:.2f}", ""
    runs = {f"One epoch of `quick` on {n}× Tatoeba": run for n, run in results["scale"].items()}
    runs |= {f"`quick` in {name}": run for name, run in results["precision"].items()}
    for label, run in runs.items():
        yield label, f"{run['seconds']:.1f}", run["peak_mb"]


def layer_table(results):
    yield "Model", "Loop, s", "With `--no-fast`", "BLEU", "With `--no-fast`"
    for name, runs in results["layer"].items():
        yield name, *(f"{run[key]:.1f}" for key in ("loop_seconds", "bleu_1") for run in runs)


def numbers_table(results):
    yield "Preset", "BLEU without", "With", "Gain", "Kept without", "First search", "Kept"
    for preset, found in results["numbers"].items():
        scores = (", ".join(f"{score:.1f}" for score in seeds) for seeds in found["bleu"])
        gain = "{:.1f} [{:.1f}, {:.1f}]".format(*found["gain"])
        yield [preset, *scores, gain, *(f"{share:.0%}" for share in found["kept"])]


def sharing_table(results):
    yield "Work", "Alone, s", "Two at once, s", "Ratio"
    for name, (alone, two) in results["sharing"].items():
        yield name, f"{alone:.1f}", f"{two:.1f}", f"{two / alone:.1f}×"


def plot(results):
    axes = new_axes((7, 4.2), xscale="log", xlabel="training command, seconds (log scale)")
    axes.set(ylabel="test BLEU, greedy", title="English → Chinese on two cores")
    for name, runs in translators(results).items():
        points = [run["seconds"] for run in runs], [run["bleu_1"] for run in runs]
        axes.scatter(*points, color=PALETTE[name.startswith("eole")])
        left = name in ("lesson", "best", "best, Transformer")
        axes.annotate(
            name,
            (mean(points[0]), mean(points[1])),
            xytext=(-8 if left else 8, 5 if name == "lesson, no attention" else -3),
            textcoords="offset points",
            ha="right" if left else "left",
        )
    axes.margins(x=0.12)
    axes.figure.savefig(DOCS / "bleu-against-time.png", dpi=110)


def write():
    results, page = json.loads(RESULTS.read_text()), DOCS / "performance.md"

    def table(match):
        header, *rows = globals()[f"{match[1]}_table"](results)
        lines = (
            f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows]
        )
        return f"<!-- {match[1]} -->\n\n" + "\n".join(lines) + "\n\n<!-- end -->"

    text = re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", table, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
    plot(results)
