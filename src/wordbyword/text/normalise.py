"""Make equal text look equal, and lose nothing that carries meaning."""

import string
import unicodedata
from functools import cache
from typing import Literal

import opencc
import regex

Script = Literal["simplified", "traditional", "keep"]

_FULL_WIDTH = {ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits}
_INVISIBLE = dict.fromkeys([0x00AD, 0x200B, 0xFEFF])  # soft hyphen, zero-width space, BOM
_REPLACEMENTS = _FULL_WIDTH | _INVISIBLE
_APOSTROPHE = regex.compile(r"(?<=\p{L})’(?=[\p{Latin}\p{Cyrillic}])")


def normalise(text: str) -> str:
    """One spelling for accents, apostrophes, spaces and full-width letters and digits."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_REPLACEMENTS))
        text = _APOSTROPHE.sub("'", text) if "’" in text else text
    return " ".join(text.split())


def convert_script(text: str, language: str, script: Script = "simplified") -> str:
    """Write Chinese in one script. Other languages, Japanese above all, are left alone."""
    if language != "zh" or script == "keep":
        return text
    return str(_converter(script).convert(text))


@cache
def _converter(script: Script) -> opencc.OpenCC:
    # Not tw2s: it damages text that is already simplified (么 becomes 幺).
    return opencc.OpenCC("t2s" if script == "simplified" else "s2t")
