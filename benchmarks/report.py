"""Write results.json into the README and docs/performance.md, between their <!-- marks -->."""

import json
import re
from pathlib import Path
from statistics import mean

from wordbyword.teaching.plots import new_axes
from wordbyword.teaching.style import PALETTE

RESULTS = Path(__file__).with_name("results.json")
DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = DOCS / "performance.md", DOCS.parent / "README.md"


def ours(results):
    best = {"`best`": results["best"], "`best`, Transformer": results["best_transformer"]}
    return {"`quick`": results["race"]["quick"]} | results["presets"] | best


def eole(results):
    return {f"eole, {run['steps']:,} steps": [run] for run in results["race"]["curve"]}


def mean_of(runs, key):
    return mean(run[key] for run in runs)


def each(runs, key):
    return ", ".join(f"{run[key]:.1f}" for run in runs)


def machine_text(results):
    found = results["machine"]
    return (
        f"**Machine:** {found['cores']} cores of an {found['processor']}, with "
        f"{found['instructions']} and {'' if found['bfloat16'] else 'no '}bfloat16; "
        f"Python {found['python']}; PyTorch {found['torch']}."
    )


def headline_table(results):
    yield "Training command", "Time", "BLEU, greedy", "Beam 5"
    systems, (*_, raced, longer) = ours(results), results["race"]["curve"]
    rows = {
        "`wordbyword train --preset quick --out RUN`": systems["`quick`"],
        "`--preset lesson`, the default": systems["`lesson`"],
        "`--preset best`": systems["`best`"],
        "For comparison: the eole toolkit, tuned, and stopped near `quick`'s score": [raced],
        "The same, given longer": [longer],
    }
    for label, runs in rows.items():
        seconds = mean_of(runs, "seconds")
        time = f"{seconds:.0f} s" if seconds < 300 else f"{seconds / 60:.0f} min"
        yield label, time, *(f"{mean_of(runs, key):.1f}" for key in ("bleu_1", "bleu_5"))


def training_table(results):
    yield "System", "Parameters", "Steps", "Command, s", "Peak, MB", "BLEU", "Beam 5"
    for name, runs in (eole(results) | ours(results)).items():
        size, peak = f"{runs[0]['parameters'] / 1e6:.1f} M", max(run["peak_mb"] for run in runs)
        seconds = f"{mean_of(runs, 'seconds'):.1f}"
        yield (
            name,
            size,
            runs[0]["steps"],
            seconds,
            peak,
            each(runs, "bleu_1"),
            each(runs, "bleu_5"),
        )


def race_table(results):
    yield "Both in", "eole, s", "Its BLEU", "`quick`, s", "Its BLEU", "Sooner", "In the loop alone"
    for name, race in results["race"]["races"].items():
        theirs, quick = race["eole"], race["quick"]
        ratios = (
            f"{theirs[key] / mean_of(quick, key):.1f}×" for key in ("seconds", "loop_seconds")
        )
        figures = (each(runs, key) for runs in ([theirs], quick) for key in ("seconds", "bleu_1"))
        yield name, *figures, *ratios


def layer_table(results):
    yield "Model and preset", "Loop, s", "With `--no-fast`", "Sooner", "BLEU", "With `--no-fast`"
    for name, runs in results["layer"].items():
        fast, plain = (run["loop_seconds"] for run in runs)
        scores = (f"{run['bleu_1']:.1f}" for run in runs)
        yield name, f"{fast:.1f}", f"{plain:.1f}", f"{plain / fast:.1f}×", *scores


def seeds_table(results):
    yield "Seeds of `quick`", "One after another, s", "Side by side, s", "Sooner"
    for count, seconds in results["seeds"].items():
        apart = sum(run["seconds"] for run in results["race"]["quick"][: int(count)])
        yield count, f"{apart:.1f}", f"{seconds:.1f}", f"{apart / seconds:.1f}×"


def decoding_table(results):
    yield "Model", "Parameters", "Greedy", "Beam 5", "From strings", "One sentence, ms"
    peer, size = results["decoding"]["peer"], results["race"]["curve"][0]["parameters"]
    yield "CTranslate2", f"{size / 1e6:.1f} M", *(f"{rate:,.0f}" for rate in peer), "", ""
    for name, row in results["decoding"]["ours"].items():
        rates = (f"{rate:,.0f} ({rate / its:.2f}×)" for rate, its in zip(row["tokens"], peer))
        strings, one = "{:,.0f}; {:,.0f}".format(*row["strings"]), "{:.1f}; {:.1f}"
        yield name, f"{row['parameters'] / 1e6:.1f} M", *rates, strings, one.format(*row["one_ms"])


def numbers_table(results):
    yield "Preset", "BLEU without", "With", "Gain", "Kept without", "First search", "Kept"
    for preset, found in results["numbers"].items():
        scores = (", ".join(f"{score:.1f}" for score in seeds) for seeds in found["bleu"])
        gain = "{:.1f} [{:.1f}, {:.1f}]".format(*found["gain"])
        yield [f"`{preset}`", *scores, gain, *(f"{share:.0%}" for share in found["kept"])]


def languages_table(results):
    yield "Direction", "Preset", "Command, s", "BLEU", "Beam 5"
    for direction, runs in results["languages"].items():
        for name, run in runs.items():
            yield (
                direction,
                f"`{name}`",
                *(f"{run[k]:.1f}" for k in ("seconds", "bleu_1", "bleu_5")),
            )


def language_models_table(results):
    yield "Model", "Training, s", "Test perplexity"
    labels = {
        "add_0.1": "Counts, add-0.1",
        "kneser_ney": "Counts, Kneser-Ney",
        "sgd": "Network, one epoch of per-sentence SGD",
        "reached": "Network on the count matrix, until it matches that on validation",
        "stopped": "The same, at its best on validation",
        "gru": "GRU, two epochs",
    }
    for key, label in labels.items():
        row = results["language_models"][key]
        yield label, f"{row['seconds']:.2f}" if "seconds" in row else "", f"{row['perplexity']:.1f}"


def commands_table(results):
    yield "From start to exit", "Seconds"
    yield from ((label, f"{seconds:.1f}") for label, seconds in results["commands"].items())


def scale_table(results):
    yield "Pairs", "Command, s", "Of that, the loop", "Peak, MB"
    for pairs, run in results["scale"].items():
        yield (
            f"{int(pairs):,}",
            f"{run['seconds']:.1f}",
            f"{run['loop_seconds']:.1f}",
            run["peak_mb"],
        )


def sharing_table(results):
    yield "Work", "Alone, s", "Two at once, s", "Ratio"
    for name, (alone, two) in results["sharing"].items():
        yield name, f"{alone:.1f}", f"{two:.1f}", f"{two / alone:.1f}×"


def plot(results):
    axes = new_axes((7, 4.2), xscale="log", xlabel="training command, seconds (log scale)")
    axes.set(ylabel="test BLEU, greedy", title="English → Chinese")
    curve = [[run[key] for run in results["race"]["curve"]] for key in ("seconds", "bleu_1")]
    axes.plot(*curve, "o-", color=PALETTE[1])
    places = {"eole, tuned, at three lengths": (curve[0][1], curve[1][1])}
    for name, runs in ours(results).items():
        points = [[run[key] for run in runs] for key in ("seconds", "bleu_1")]
        axes.scatter(*points, color=PALETTE[0])
        places[name.replace("`", "")] = tuple(map(mean, points))
    for name, place in places.items():
        below = name in ("quick", "lesson, additive", "lesson, no attention", "best, Transformer")
        beside = name.startswith(("eole", "lesson, T"))
        offset = (8, -3) if beside else (0, -22 if name == "quick" else -14 if below else 10)
        where = {"xytext": offset, "ha": "left" if beside else "center"}
        axes.annotate(name, place, textcoords="offset points", **where)
    axes.margins(0.12)
    axes.figure.savefig(DOCS / "bleu-against-time.png", dpi=110)


def filled(page):
    results = json.loads(RESULTS.read_text())

    def block(match):
        if match[1] == "machine":
            lines = [machine_text(results)]
        else:
            header, *rows = globals()[f"{match[1]}_table"](results)
            rows = [header, ["---"] * len(header), *rows]
            lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
        return "\n".join([f"<!-- {match[1]} -->", "", *lines, "", "<!-- end -->"])

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", block, page.read_text(encoding="utf-8"))


def write():
    for page in PAGES:
        page.write_text(filled(page), encoding="utf-8")
    plot(json.loads(RESULTS.read_text()))
