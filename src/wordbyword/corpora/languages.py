"""Language codes, and what can be told of a language from its script alone."""

from collections.abc import Sequence

import regex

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
_SCRIPTS = {
    "zh": r"\p{Han}",
    "th": r"\p{Thai}",
    "km": r"\p{Khmer}",
    "lo": r"\p{Lao}",
    "my": r"\p{Myanmar}",
    "ko": r"\p{Hangul}",
    "und-Latn": r"\p{Latin}",
    "und-Cyrl": r"\p{Cyrillic}",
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


def script_name(code: str) -> str:
    """What to call the script that `language_by_script` gave this code for."""
    if code in ("zh", "ja"):  # a short line may be either
        return "Chinese or Japanese"
    return _SCRIPTS[code][3:-1] if code in _SCRIPTS else "another script"


def language_name(code: str) -> str:
    return f"unnamed ({script_name(code)})" if code.startswith("und") else code


def language_by_script(sentences: Sequence[str]) -> str:
    """Name a language from its script. Many share one: "und-Latn" is 'undetermined, Latin'."""
    sample = "".join(sentences[:: len(sentences) // 2000 + 1])
    counts = {code: len(regex.findall(script, sample)) for code, script in _SCRIPTS.items()}
    kana = len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", sample))
    # A Chinese corpus may quote a word of Japanese; Japanese is full of kana.
    japanese = kana > counts["zh"] / 20
    counts["zh"] = 3 * (counts["zh"] + kana)  # a character says as much as about three letters
    code = max(counts, key=counts.__getitem__)
    if counts[code] <= len(regex.findall(r"\p{L}", sample)) / 3:
        return "und"
    return "ja" if code == "zh" and japanese else code
