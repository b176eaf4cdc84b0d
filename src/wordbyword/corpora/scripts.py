"""What can be told of a language from its script alone."""

from collections.abc import Sequence

import regex

from wordbyword.corpora.corpus import spread

# As Unicode names them. Many languages share the last two: "und" is undetermined.
_SCRIPTS = {
    "zh": "Han",
    "th": "Thai",
    "km": "Khmer",
    "lo": "Lao",
    "my": "Myanmar",
    "ko": "Hangul",
    "und-Latn": "Latin",
    "und-Cyrl": "Cyrillic",
}


def language_by_script(sentences: Sequence[str]) -> str:
    sample = "".join(spread(sentences, 2000))
    counts = {code: len(regex.findall(rf"\p{{{name}}}", sample)) for code, name in _SCRIPTS.items()}
    kana = len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", sample))
    # A Chinese corpus may quote a word of Japanese; Japanese is full of kana.
    japanese = kana > counts["zh"] / 20
    counts["zh"] = 3 * (counts["zh"] + kana)  # a character says as much as about three letters
    code = max(counts, key=counts.__getitem__)
    if counts[code] <= len(regex.findall(r"\p{L}", sample)) / 3:
        return "und"
    return "ja" if code == "zh" and japanese else code


def script_name(code: str) -> str:
    """What to call the script that `language_by_script` gave this code for."""
    if code in ("zh", "ja"):  # a short line may be either
        return "Chinese or Japanese"
    return _SCRIPTS.get(code, "another script")
