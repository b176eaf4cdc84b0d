"""Numbers for tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from wordbyword.special_tokens import SPECIALS, UNK


class Vocabulary:
    """A list of tokens. A token's id is its place in the list; the special tokens come first."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: i for i, token in enumerate(self.tokens)}

    @classmethod
    def build(
        cls, sentences: Iterable[Sequence[str]], min_count: int = 1, limit: int | None = None
    ) -> "Vocabulary":
        """Keep the `limit` commonest tokens among those seen `min_count` times or more.

        Ties go alphabetically. In the order met, rare words would spell out their sentences.
        """
        counts = Counter(chain.from_iterable(sentences))
        common = sorted(token for token, count in counts.items() if count >= min_count)
        return cls([*SPECIALS, *sorted(common, key=counts.__getitem__, reverse=True)[:limit]])

    def extended(self, tokens: Iterable[str]) -> "Vocabulary":
        """With these at its end, unless it has them already."""
        return Vocabulary(list(dict.fromkeys([*self.tokens, *tokens])))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self.ids.get(token, UNK) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[i] for i in ids]

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, token: str) -> bool:
        return token in self.ids
