"""Which system is better, and where? Over several seeds, and sentence by sentence."""

from collections.abc import Mapping, Sequence

import numpy as np

from wordbyword.errors import WordByWordError
from wordbyword.translation.scoring import Evaluation, Interval, require_same_sentences
from wordbyword.translation.tables import Cell, Table


def over_seeds(system: Sequence[Evaluation], baseline: Sequence[Evaluation] = ()) -> Interval:
    """Mean BLEU, less any baseline's, with an interval that covers the sentences and the seeds.

    The sentences are resampled for all runs alike. To that is added the uncertainty of each mean
    over seeds, by Student's t: resampling three seeds would give far too narrow an interval.
    """
    require_same_sentences([*system, *baseline])
    random, value, draws = np.random.default_rng(0), 0.0, np.zeros((50, 1000))
    for sign, runs in ((1, system), (-1, baseline)):
        scores = np.array([run.bleu for run in runs])
        if runs:
            value += sign * float(scores.mean())
            draws += sign * np.mean([run.resampled for run in runs], axis=0)
        if len(runs) > 1:
            error = scores.std(ddof=1) / len(runs) ** 0.5
            draws += error * random.standard_t(len(runs) - 1, draws.shape)
    return Interval(value, *np.percentile(draws, [2.5, 97.5]).tolist())


def compare(systems: Mapping[str, Sequence[Evaluation] | Evaluation]) -> Table:
    """A row for each system, from an evaluation for each seed. The first is the baseline."""
    seeds = {k: [runs] if isinstance(runs, Evaluation) else runs for k, runs in systems.items()}
    if not (seeds and all(seeds.values())):
        raise WordByWordError("compare needs a system, and at least one evaluation of each")
    baseline = next(iter(seeds.values()))
    rows: list[list[Cell]] = []
    for name, runs in seeds.items():
        scores, chrf = [run.bleu for run in runs], float(np.mean([run.chrf for run in runs]))
        gain = over_seeds(runs, baseline) if rows else ""
        covers = "sentences and seeds" if _vary(runs) and _vary(baseline) else "sentences only"
        rows.append(
            [name, len(runs), over_seeds(runs), min(scores), max(scores), chrf, gain, covers]
        )
    header = ["system", "seeds", "BLEU", "lowest", "highest", "chrF", "gain", "intervals cover"]
    return Table(header, rows)


def worst(evaluation: Evaluation, most: int = 20) -> Table:
    """The translations with the lowest chrF. `line` is the sentence's, in the split's files."""
    e, marks = evaluation, evaluation.sentence_chrf.tolist()
    rows: list[list[Cell]] = [
        [i + 1, e.sources[i], e.references[i], e.hypotheses[i], marks[i]]
        for i in _lowest(marks, most)
    ]
    return Table(["line", "source", "reference", "translation", "chrF"], rows)


def differences(first: Evaluation, second: Evaluation, most: int = 20) -> Table:
    """The sentences on which two systems' chrF differs most, whichever is the better."""
    require_same_sentences([first, second])
    gains = (second.sentence_chrf - first.sentence_chrf).tolist()
    rows: list[list[Cell]] = [
        [
            i + 1,
            first.sources[i],
            first.references[i],
            first.hypotheses[i],
            second.hypotheses[i],
            gains[i],
        ]
        for i in _lowest([-abs(gain) for gain in gains], most)
        if first.hypotheses[i] != second.hypotheses[i]
    ]
    return Table(["line", "source", "reference", "first", "second", "second's gain in chrF"], rows)


def _vary(runs: Sequence[Evaluation]) -> bool:
    """One run given three times says nothing about seeds."""
    return len({tuple(run.hypotheses) for run in runs}) > 1


def _lowest(values: list[float], most: int) -> list[int]:
    if most < 1:
        raise WordByWordError(f"most must be at least 1, not {most}")
    return sorted(range(len(values)), key=values.__getitem__)[:most]
