"""Cut a sentence into tokens, and join tokens into a sentence again.

A token is a word, a digit, a punctuation mark, or one character of a script that is written
without spaces. `join` follows the usual rules of spacing; wherever a sentence breaks them,
`tokenise` leaves a mark, so that joining gives back exactly what was cut.
"""

from collections.abc import Iterable
from functools import lru_cache

import regex

SPACE, NO_SPACE = "<space>", "<nospace>"

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*"
_TOKEN = regex.compile(rf"( ?)((?:(?<=\p{{L}})')?{_WORD}|\S\p{{M}}*)", regex.V1)
_HUGS_BOTH = rf"{_UNSPACED}|[\u3000-\u303f\uff00-\uffef/-]"
_HUGS_LEFT = regex.compile(rf"{_HUGS_BOTH}|[.,!?;:%…)\]”’»،؟।]|'\p{{L}}")
_HUGS_RIGHT = regex.compile(rf"{_HUGS_BOTH}|[(\[“‘«¿¡$£]")
_WIDE = rf"(?:{_UNSPACED}|[\u3000-\u303f\uff00-\uffef])"
_SEGMENTING = regex.compile(rf"(?<={_WIDE}) | (?={_WIDE})")


def tokenise(text: str, keep_spacing: bool = False) -> list[str]:
    """Cut normalised text into tokens; with `keep_spacing`, mark any unusual spacing too."""
    tokens: list[str] = []
    for space, token in _TOKEN.findall(text):
        if keep_spacing and tokens and bool(space) != _usually_spaced(tokens[-1], token):
            tokens.append(SPACE if space else NO_SPACE)
        tokens.append(token)
    return tokens


def join(tokens: Iterable[str]) -> str:
    """The inverse of `tokenise`."""
    parts: list[str] = []
    mark = None
    for token in tokens:
        if token in (SPACE, NO_SPACE):
            mark = token
            continue
        if parts and (mark == SPACE if mark else _usually_spaced(parts[-1], token)):
            parts.append(" ")
        parts.append(token)
        mark = None
    return "".join(parts)


def unsegment(text: str) -> str:
    """Take out the spaces beside a script that is written without them."""
    return str(_SEGMENTING.sub("", text))


def _usually_spaced(before: str, after: str) -> bool:
    return not (_hugs(before)[1] or _hugs(after)[0] or (before.isdigit() and after.isdigit()))


@lru_cache(maxsize=65536)
def _hugs(token: str) -> tuple[bool, bool]:
    return bool(_HUGS_LEFT.match(token)), bool(_HUGS_RIGHT.match(token))
