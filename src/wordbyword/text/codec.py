"""One language's way from a sentence to ids, and back."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from wordbyword.corpora.corpus import spread
from wordbyword.corpora.languages import UNSPACED
from wordbyword.text.capitals import Capitals
from wordbyword.text.normalise import (
    Script,
    convert_script,
    normalise,
    unescape,
    usual_marks,
    with_marks,
)
from wordbyword.text.subwords import Subwords
from wordbyword.text.tokenise import join, tokenise, unsegment
from wordbyword.text.vocabulary import Vocabulary
from wordbyword.text.word_pieces import cut_as_bert


@dataclass(repr=False)
class Codec:
    """Everything that one side of a translator knows about text. Models see lower case only."""

    language: str
    script: Script = "simplified"
    keep_spacing: bool = False  # only the side that is written out needs it
    drop_spaces: bool = False  # those that a segmenter put into a script that has none
    marks: dict[str, str] = field(default_factory=dict)  # each to the width that the corpus prefers
    separators: dict[str, str] = field(default_factory=dict)  # in numbers that are copied to it
    subwords: Subwords | None = None
    word_pieces: bool = False  # cut into the vocabulary's tokens as BERT does, in place of either
    capitals: Capitals = field(default_factory=Capitals)
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary.build([]))

    def clean(self, sentence: str) -> str:
        """A sentence as it is shown, and as the split sees it."""
        return convert_script(unescape(sentence), self.language, self.script)

    def fold(self, cleaned: str) -> str:
        """A cleaned sentence without the differences that a model is not shown."""
        return self.capitals.lower(self._spelled(cleaned))

    def cut(self, cleaned: str) -> list[str]:
        if self.word_pieces:
            return cut_as_bert(self.fold(cleaned), self.vocabulary)
        if self.subwords:
            return self.subwords.cut(self.fold(cleaned))
        return tokenise(self.fold(cleaned), self.keep_spacing)

    def tokens(self, sentence: str) -> list[str]:
        return self.cut(self.clean(sentence))

    def encode(self, sentence: str) -> list[int]:
        return self.vocabulary.encode(self.tokens(sentence))

    def decode(self, ids: Sequence[int]) -> str:
        tokens = self.vocabulary.decode(ids)
        if self.subwords:
            tokens = tokenise(self.subwords.join(tokens), keep_spacing=True)
        return join(self.capitals.restore(tokens))

    def learn_spelling(self, sentences: Sequence[str], merges: int = 0) -> None:
        """Learn spacing, marks, capitals and, if `merges` is not 0, subwords, from clean text."""
        # Thai puts spaces between clauses, so there they are dropped only if words have them too.
        sample = "".join(spread(sentences, 2000))
        segmented = self.language in UNSPACED and sample.count(" ") > len(sample) / 8
        self.drop_spaces = segmented or self.language in ("zh", "ja")
        self.marks = usual_marks(sample) if self.keep_spacing else {}
        self.capitals.learn_letters(sentences)
        if self.keep_spacing:
            cased = (s for s in sentences if self.language not in UNSPACED or s != s.lower())
            self.capitals.learn_words(tokenise(self._spelled(s)) for s in cased)
        if merges:
            self.learn_subwords(sentences, merges)

    def learn_subwords(self, sentences: Sequence[str], merges: int) -> None:
        self.subwords = Subwords.learn([self.fold(sentence) for sentence in sentences], merges)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "subwords": base64.b64encode(self.subwords.model).decode() if self.subwords else None,
            "capitals": asdict(self.capitals),
            "vocabulary": self.vocabulary.tokens,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Codec":
        subwords = Subwords(base64.b64decode(stored["subwords"])) if stored["subwords"] else None
        capitals, vocabulary = Capitals(**stored["capitals"]), Vocabulary(stored["vocabulary"])
        parts: dict[str, Any]
        parts = {"subwords": subwords, "capitals": capitals, "vocabulary": vocabulary}
        return cls(**stored | parts)

    def _spelled(self, cleaned: str) -> str:
        text = normalise(cleaned)
        text = unsegment(text) if self.drop_spaces and " " in text else text
        return with_marks(text, self.marks) if self.marks else text
