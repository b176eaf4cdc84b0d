"""Does attention look at the words that a token really translates?"""

from collections.abc import Sequence

from wordbyword.corpora.corpus import Pair
from wordbyword.errors import WordByWordError
from wordbyword.translation.translator import Translator


def alignment_accuracy(translator: Translator, pairs: Sequence[Pair], late: int = 0) -> float:
    """Of the target tokens that have a true alignment, the share whose top weight falls in it.

    With `late`, it may also fall up to that many source tokens further on.
    """
    hits: list[bool] = []
    for pair in pairs:
        if pair.alignment:
            strongest = translator.attention(pair.source, pair.target).weights.argmax(axis=1)
            aligned = {target for _, target in pair.alignment}
            hits += [
                any((strongest[target] - by, target) in pair.alignment for by in range(late + 1))
                for target in aligned
            ]
    if not hits:
        raise WordByWordError("these pairs have no alignments: only the phrasebook's do")
    return sum(hits) / len(hits)
