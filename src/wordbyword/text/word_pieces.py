"""Cut text as BERT was taught to read it. "##" marks a piece that goes on from the one before."""

from functools import lru_cache
from typing import Any

from wordbyword.extras import extra
from wordbyword.special_tokens import SPECIALS, UNK
from wordbyword.text.numbers import STAND_INS
from wordbyword.text.vocabulary import Vocabulary

_APART = {ord(stand_in): f" {stand_in} " for stand_in in STAND_INS}


def cut_as_bert(text: str, vocabulary: Vocabulary) -> list[str]:
    """A word that cannot be spelled is given whole, so that it can be reported as unknown."""
    cut = _tokenizer(vocabulary).encode(text := text.translate(_APART))
    return [
        text[start:end] if i == UNK else piece
        for i, piece, (start, end) in zip(cut.ids, cut.tokens, cut.offsets)
    ]


@lru_cache(maxsize=4)
def _tokenizer(vocabulary: Vocabulary) -> Any:
    library = extra("tokenizers")
    tokenizer = library.Tokenizer(library.models.WordPiece(vocabulary.ids, unk_token=SPECIALS[UNK]))
    tokenizer.normalizer = library.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = library.pre_tokenizers.BertPreTokenizer()
    return tokenizer
