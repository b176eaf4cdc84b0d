"""How good are these translations? BLEU and chrF from sacreBLEU, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from wordbyword.corpora.languages import UNSPACED
from wordbyword.errors import WordByWordError
from wordbyword.saving import save_lines
from wordbyword.text.normalise import convert_script, normalise, unescape

_QUOTES = str.maketrans("‘’‚ʼ“”„", "''''\"\"\"")


class Interval(NamedTuple):
    """A measurement, and where 95% of its values fell when the sentences were resampled."""

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.value:.1f} [{self.low:.1f}, {self.high:.1f}]"


def bleu_metric(language: str) -> BLEU:
    """The default tokeniser splits at spaces, and would take a Chinese sentence for one word."""
    return BLEU(tokenize="zh" if language == "zh" else "char" if language in UNSPACED else "13a")


def comparable(sentence: str, language: str) -> str:
    """A sentence without the differences that no reader would mark: how an accent is stored,
    the shape of a quotation mark, or which Chinese script it is in."""
    return convert_script(normalise(unescape(sentence).translate(_QUOTES)), language)


@dataclass(repr=False)
class Evaluation:
    """Translations beside their references, one reference each."""

    corpus: str
    language: str
    sources: Sequence[str]
    hypotheses: Sequence[str]
    references: Sequence[str]

    def __post_init__(self) -> None:
        if not len(self.sources) == len(self.hypotheses) == len(self.references) > 0:
            raise WordByWordError("scoring needs one translation and one reference for each source")

    def __repr__(self) -> str:
        pairs = f"{len(self.sources):,} {self.corpus} pairs"
        return f"BLEU {self.bleu:.1f}, chrF {self.chrf:.1f} on {pairs}"

    @cached_property
    def compared(self) -> tuple[list[str], list[str]]:
        """The hypotheses and the references as they are scored, normalised alike."""
        ours, theirs = (
            [comparable(sentence, self.language) for sentence in side]
            for side in (self.hypotheses, self.references)
        )
        return ours, theirs

    @cached_property
    def bleu(self) -> float:
        return self._bleu_of(self._counts.sum(0))

    @cached_property
    def chrf(self) -> float:
        return float(CHRF().corpus_score(self.compared[0], [self.compared[1]]).score)

    @cached_property
    def sentence_chrf(self) -> NDArray[np.float64]:
        """A score for each sentence. BLEU cannot give one: most short sentences would get 0."""
        metric = CHRF()
        return np.array([metric.sentence_score(h, [r]).score for h, r in zip(*self.compared)])

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the translations, one on each line."""
        save_lines(path, self.hypotheses, overwrite)

    def report(self) -> dict[str, Any]:
        report = {"corpus": self.corpus, "pairs": len(self.sources)}
        for name, metric in {"bleu": bleu_metric(self.language), "chrf": CHRF()}.items():
            report[name] = float(metric.corpus_score(self.compared[0], [self.compared[1]]).score)
            report[f"{name}_signature"] = str(metric.get_signature())
        return report

    def interval(self) -> Interval:
        """BLEU, and how much it depends on which test sentences we happen to have."""
        return Interval(self.bleu, *np.percentile(self.resampled, [2.5, 97.5]).tolist())

    def gain_over(self, other: "Evaluation") -> Interval:
        """The difference in BLEU, resampling the same sentences for both: a paired bootstrap."""
        require_same_sentences([self, other])
        low, high = np.percentile(self.resampled - other.resampled, [2.5, 97.5]).tolist()
        return Interval(self.bleu - other.bleu, low, high)

    def subset(self, rows: Sequence[int]) -> "Evaluation":
        columns = (self.sources, self.hypotheses, self.references)
        return Evaluation(self.corpus, self.language, *([c[i] for i in rows] for c in columns))

    def by_length(self, edges: Sequence[int] = (5, 7, 9)) -> dict[str, "Evaluation"]:
        """Group by the source's words (its characters, if the corpus has no spaces)."""
        words = [len(source.split()) for source in self.sources]
        lengths = words if np.median(words) > 1 else [len(source) for source in self.sources]
        middle = [f"{low + 1}–{high}" for low, high in zip(edges, edges[1:])]
        labels = [f"≤{edges[0]}", *middle, f"≥{edges[-1] + 1}"]
        groups = np.searchsorted(edges, lengths)
        return {
            labels[g]: self.subset(np.flatnonzero(groups == g).tolist()) for g in np.unique(groups)
        }

    @cached_property
    def _counts(self) -> NDArray[np.int64]:
        """For each sentence: its length, its reference's, four n-gram matches, four totals."""
        metric = bleu_metric(self.language)
        scores = (metric.corpus_score([h], [[r]]) for h, r in zip(*self.compared))
        return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])

    @cached_property
    def resampled(self) -> NDArray[np.float64]:
        """BLEU on 1,000 resamples, which are the same for every evaluation of these sentences."""
        random, size = np.random.default_rng(0), len(self._counts)
        draws = (self._counts[random.integers(size, size=size)].sum(0) for _ in range(1000))
        return np.array([self._bleu_of(counts) for counts in draws])

    @staticmethod
    def _bleu_of(counts: NDArray[np.int64]) -> float:
        length, wanted, *grams = counts.tolist()
        return float(BLEU.compute_bleu(grams[:4], grams[4:], length, wanted, "exp").score)


def require_same_sentences(evaluations: Sequence[Evaluation]) -> None:
    if any(one.compared[1] != evaluations[0].compared[1] for one in evaluations):
        raise WordByWordError("only translations of the same test sentences can be compared")
