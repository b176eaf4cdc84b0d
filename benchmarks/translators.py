"""What each preset and model reaches, and how soon."""

import random
import statistics
from functools import partial
from unittest import mock

import matplotlib.pyplot as plt
import own_class
import torch
from ours import RUNS, SWEDISH, WORK, tatoeba, three_seeds, train

import wordbyword
from wordbyword.resources import shipped
from wordbyword.teaching.number_probes import number_probes
from wordbyword.teaching.plots import attention_map
from wordbyword.text.numbers import share_kept
from wordbyword.translation.comparison import over_seeds


def presets():
    results = {"`lesson`": three_seeds("lesson")}
    attention_map(wordbyword.load(RUNS / "lesson-0"), *shipped("probes")["pairs"][0])
    plt.savefig(WORK / "attention.png", dpi=75)  # the README's picture
    return results | {
        "`lesson`, additive": [train("additive", "--attention", "additive")],
        "`lesson`, no attention": [train("encoder-decoder", "--model", "encoder-decoder")],
        "`lesson`, Transformer": [train("transformer", "--model", "transformer")],
    }


def best():
    return [train("best", "--preset", "best")]


def best_transformer():
    return [train("best-transformer", "--preset", "best", "--model", "transformer")]


def layer():
    """With fast/ and without it. The first three train as lessons 05 and 06 train their models."""
    plain = ["optimizer=adam", "label_smoothing=0", "batch_tokens=1000", "epochs=4"]
    own = [f"{own_class.__file__}:Mine", *(f"--set={setting}" for setting in plain)]
    models = {
        "`classic`, `lesson`": ["classic"],
        "`classic-attention`, `lesson`": ["classic-attention"],
        "A learner's own class, trained alike": own,
        "`attention`, `quick`": ["attention", "--preset", "quick"],
        "`transformer`, `quick`": ["transformer", "--preset", "quick"],
    }
    return {
        label: [
            train("layer", "--model", *options, *off, beams=(1,), model=kind)
            for off in ([], ["--no-fast"])
        ]
        for label, options in models.items()
        for kind in [own_class.Mine if options is own else None]
    }


def numbers():
    """Stand-ins and none, on the validation set. Needs the runs that `race` and `presets` leave."""
    probes, results = number_probes(), {}
    for preset in ("quick", "lesson"):
        plain = partial(
            wordbyword.train, tatoeba(), preset=preset, keep_numbers=False, device="cpu"
        )
        without = wordbyword.side_by_side([partial(plain, seed=n) for n in range(3)], False)
        both = without, [wordbyword.load(RUNS / f"{preset}-{n}", "cpu") for n in range(3)]
        scored = [[one.evaluate(tatoeba().pairs.validation) for one in runs] for runs in both]

        def kept(runs):
            return statistics.mean(share_kept(probes, one.translate(probes)) for one in runs)

        with mock.patch("wordbyword.translation.insisting.NUDGES", ()):
            unaided = kept(both[1])
        results[preset] = {
            "bleu": [[one.bleu for one in seeds] for seeds in scored],
            "gain": over_seeds(scored[1], scored[0]),
            "kept": [kept(without), unaided, kept(both[1])],
        }
    return results


def languages():
    directions = {
        "English → Swedish": ("en-sv", SWEDISH),
        "Swedish → English": ("sv-en", [*SWEDISH, "--reverse"]),
        "Chinese → English": ("zh-en", ["--reverse"]),
    }
    return {
        label: {p: train(f"{name}-{p}", *options, "--preset", p) for p in ("quick", "lesson")}
        for label, (name, options) in directions.items()
    }


def scale():
    """One epoch on shuffled copies of Tatoeba, which a number in front makes distinct."""
    results, rng, pairs = {}, random.Random(0), tatoeba().corpus.pairs
    for copies in (1, 10, 42):
        with (path := WORK / "copies.tsv").open("w", encoding="utf-8") as file:
            for copy in range(copies):
                for pair in rng.sample(pairs, len(pairs)):
                    file.write(f"{copy:02} {pair.source}\t{copy:02}{pair.target}\n")
        options = "--data", path, "--set", "epochs=1", "--preset", "quick"
        results[copies * len(pairs)] = train("scale", *options, beams=())
    return results


def cuda():
    """`lesson` on a GPU, in its default precision and in float32."""
    return {
        "gpu": torch.cuda.get_device_name(),
        "auto": train("cuda", device="cuda"),
        "float32": train("cuda", "--set", "precision=float32", device="cuda"),
    }
