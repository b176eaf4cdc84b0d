"""What was understood of a corpus, for its owner to check."""

from typing import Any

import numpy as np

from wordbyword.text.dataset import Dataset


def describe(data: Dataset) -> dict[str, Any]:
    """Vocabularies and lengths, in tokens, are those of the training part."""
    quantiles = {"min": 0, "median": 50, "90%": 90, "99%": 99, "max": 100}
    lengths = {
        side: {name: int(np.percentile(sizes or [0], q)) for name, q in quantiles.items()}
        for i, side in enumerate(("source", "target"))
        for sizes in [[len(example[i]) for example in data.train]]
    }
    return {
        "corpus": data.corpus.name,
        "pairs": len(data.corpus.pairs),
        "languages": list(data.corpus.languages),
        "encoding": data.corpus.encoding,
        "split": {name: len(part) for name, part in data.pairs._asdict().items()},
        "vocabulary": {
            "source": len(data.source.vocabulary),
            "target": len(data.target.vocabulary),
        },
        "lengths": lengths,
        "skipped": [row._asdict() for row in data.skipped],
    }
