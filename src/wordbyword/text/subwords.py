"""Pieces of words, learned by SentencePiece."""

import io
from collections.abc import Sequence

import sentencepiece

from wordbyword.errors import WordByWordError


class Subwords:
    """A byte-pair encoding. "▁" in a piece stands for the space before a word."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Sequence[str], merges: int) -> "Subwords":
        """Start from single characters and merge the commonest neighbours `merges` times."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sentences),
                model_writer=model,
                model_type="bpe",
                vocab_size=len(set().union(*sentences)) + 4 + merges,
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                split_digits=True,
                max_sentence_length=10_000,  # in bytes; it would pass over longer ones
                minloglevel=2,
            )
        except RuntimeError as error:
            raise WordByWordError(f"cannot learn subwords from this text: {error}") from error
        return cls(model.getvalue())

    def cut(self, text: str) -> list[str]:
        return list(self._processor.encode(text, out_type=str))

    @staticmethod
    def join(pieces: Sequence[str]) -> str:
        return " ".join("".join(pieces).replace("▁", " ").split())
