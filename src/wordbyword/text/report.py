"""What was understood of a corpus, for its owner to check."""

from typing import Any

import numpy as np

from wordbyword.text.dataset import Dataset


def describe(data: Dataset) -> dict[str, Any]:
    """Vocabularies and lengths are those of the training part; unknown tokens, of validation."""
    codecs = {"source": data.source, "target": data.target}
    quantiles = {"min": 0, "median": 50, "90%": 90, "99%": 99, "max": 100}
    lengths = {
        side: {name: int(np.percentile(sizes or [0], q)) for name, q in quantiles.items()}
        for i, side in enumerate(codecs)
        for sizes in [[len(example[i]) for example in data.train]]
    }
    return {
        "corpus": data.corpus.name,
        "pairs": len(data.corpus.pairs),
        "languages": list(data.corpus.languages),
        **data.corpus.reading(),
        "split": {name: len(part) for name, part in data.pairs._asdict().items()},
        "vocabulary": {side: len(codec.vocabulary) for side, codec in codecs.items()},
        "tokens": {side: "subwords" if c.subwords else "words" for side, c in codecs.items()},
        "unknown_percent": {side: 100 * rate for side, rate in zip(codecs, data.unknown_rates())},
        "lengths": lengths,
        "skipped": [row._asdict() for row in data.skipped],
    }
