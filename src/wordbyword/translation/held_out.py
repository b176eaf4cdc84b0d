"""Which pairs may a run be scored on? Never those that it was trained on."""

from collections import Counter
from dataclasses import replace
from typing import Any

from wordbyword.corpora.columns import Columns
from wordbyword.corpora.corpus import Corpus, spread
from wordbyword.corpora.pair_file import Paths, read_pairs
from wordbyword.errors import WordByWordError
from wordbyword.runs.origin import load_origin
from wordbyword.text.codec import Codec
from wordbyword.text.dataset import MAX_TOKENS, Dataset, cleaned_pairs, prepare_as
from wordbyword.text.split import short_hash
from wordbyword.translation.translator import Translator


def evaluate_run(
    translator: Translator,
    files: Paths = (),
    beam: int = 1,
    length_penalty: float = 1.0,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> dict[str, Any]:
    """Score a run on its own test split or, given files, on what they hold that is new to it."""
    left_out: Counter[str] = Counter(trained_on=0, too_long=0, skipped_rows=0)
    codecs = translator.source, translator.target
    if files:
        corpus = _oriented(read_pairs(files, encoding=encoding, columns=columns), translator)
        seen, pairs = set(translator.seen.tolist()), []
        left_out["skipped_rows"] = len(corpus.skipped)
        for pair in cleaned_pairs(corpus, *codecs):
            if short_hash(pair.source) in seen:
                left_out["trained_on"] += 1
            elif len(translator.source.tokens(pair.source)) > MAX_TOKENS:
                left_out["too_long"] += 1
            else:
                pairs.append(pair)
        if not pairs:
            raise WordByWordError(
                f"nothing in {corpus.name} is left to score: the run trained on "
                f"{left_out['trained_on']} of its sentences, and {left_out['too_long']} "
                "are too long"
            )
    elif encoding or columns:
        raise WordByWordError("encoding and columns describe a file: name it with --data FILE")
    else:
        data = data_of(translator)
        corpus, pairs = data.corpus, data.pairs.test
    report = translator.evaluate(pairs, beam, length_penalty, corpus.name).report()
    return report | {
        "run_corpus": translator.corpus["name"],
        "beam": beam,
        "left_out": dict(left_out),
    }


def data_of(run: Translator) -> Dataset:
    """The validation and test sets of a run's own corpus."""
    return prepare_as(load_origin(run.corpus), run.source, run.target, run.text_settings, False)


def fit_of(corpus: Corpus, translator: Translator) -> float:
    """The share of its words that the run knows, on the side where that is the smaller."""

    def known(sentences: list[str], codec: Codec) -> float:
        tokens = [t for sentence in sentences for t in codec.tokens(sentence) if t[-1].isalpha()]
        return sum(token in codec.vocabulary for token in tokens) / max(len(tokens), 1)

    sample = spread(corpus.pairs, 200)
    sources, targets = [pair.source for pair in sample], [pair.target for pair in sample]
    return min(known(sources, translator.source), known(targets, translator.target))


def _oriented(corpus: Corpus, translator: Translator) -> Corpus:
    """The file with its columns the way round that the run translates."""
    corpus = max(corpus, corpus.reverse(), key=lambda candidate: fit_of(candidate, translator))
    languages = translator.source.language, translator.target.language
    if fit_of(corpus, translator) < 0.1:
        raise WordByWordError(
            f"{corpus.name} does not seem to be in this run's languages, "
            f"{' and '.join(languages)}: "
            "the run knows under a tenth of the words in one column"
        )
    return replace(corpus, languages=languages)
