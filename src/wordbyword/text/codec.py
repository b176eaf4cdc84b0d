"""One language's way from a sentence to ids, and back."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wordbyword.corpora.languages import UNSPACED
from wordbyword.text.normalise import Script, convert_script, normalise
from wordbyword.text.subwords import Subwords
from wordbyword.text.tokenise import join, learn_capitals, restore_capitals, tokenise
from wordbyword.text.vocabulary import Vocabulary


@dataclass(repr=False)
class Codec:
    """Everything that one side of a translator knows about text. Models see lower case only."""

    language: str
    script: Script = "simplified"
    keep_spacing: bool = False  # only the side that is written out needs it
    subwords: Subwords | None = None
    capitals: dict[str, str] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary.build([]))

    def clean(self, sentence: str) -> str:
        return convert_script(normalise(sentence), self.language, self.script)

    def cut(self, cleaned: str) -> list[str]:
        if self.subwords:
            return self.subwords.cut(cleaned.lower())
        return tokenise(cleaned.lower(), self.keep_spacing)

    def tokens(self, sentence: str) -> list[str]:
        return self.cut(self.clean(sentence))

    def encode(self, sentence: str) -> list[int]:
        return self.vocabulary.encode(self.tokens(sentence))

    def decode(self, ids: Sequence[int]) -> str:
        tokens = self.vocabulary.decode(ids)
        if self.subwords:
            tokens = tokenise(self.subwords.join(tokens), keep_spacing=True)
        return join(restore_capitals(tokens, self.capitals))

    def learn_spelling(self, cleaned: Sequence[str], merges: int) -> None:
        """Learn capitals and, if `merges` is not 0, subwords, from training sentences."""
        if merges:
            self.subwords = Subwords.learn([sentence.lower() for sentence in cleaned], merges)
        if self.keep_spacing:
            cased = [s for s in cleaned if self.language not in UNSPACED or s != s.lower()]
            self.capitals = learn_capitals(map(tokenise, cased))

    def to_json(self) -> dict[str, Any]:
        subwords = base64.b64encode(self.subwords.model).decode() if self.subwords else None
        return vars(self) | {"subwords": subwords, "vocabulary": self.vocabulary.tokens}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Codec":
        subwords = Subwords(base64.b64decode(stored["subwords"])) if stored["subwords"] else None
        vocabulary = Vocabulary(stored["vocabulary"])
        return replace(cls(**stored), subwords=subwords, vocabulary=vocabulary)
