"""Language codes."""

from collections.abc import Sequence

import regex

from wordbyword.corpora.scripts import script_name
from wordbyword.errors import WordByWordError

# The languages whose identity changes how text is handled, under their other common codes.
_ALIASES = {
    **dict.fromkeys(["cmn", "zho", "chi", "cn", "yue", "wuu"], "zh"),
    **dict.fromkeys(["jpn", "jp"], "ja"),
    "tha": "th",
    "khm": "km",
    "lao": "lo",
    "mya": "my",
    "eng": "en",
}
# Languages written with no spaces between words.
UNSPACED = frozenset({"zh", "ja", "th", "km", "lo", "my"})


def parse_languages(languages: str | Sequence[str]) -> tuple[str, str]:
    """Turn "en,zh-CN" or ("eng", "cmn") into ("en", "zh")."""
    codes = languages.split(",") if isinstance(languages, str) else languages
    matches = [regex.fullmatch(r"([a-z]{2,3})([-_]\w+)*", c.strip().lower()) for c in codes]
    found = [_ALIASES.get(match[1], match[1]) for match in matches if match]
    if len(codes) != 2 or len(found) != 2:
        raise WordByWordError(f"languages must be two codes, such as en,sv; got {languages!r}")
    return found[0], found[1]


def language_name(code: str) -> str:
    return f"unnamed ({script_name(code)})" if code.startswith("und") else code
