"""Make equal text look equal, and lose nothing that carries meaning."""

import html
import html.entities
import re
import string
import unicodedata
from collections import Counter
from functools import cache
from typing import Literal

import opencc
import regex

Script = Literal["simplified", "traditional", "keep"]

_FULL_WIDTH = {ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits}
_INVISIBLE = dict.fromkeys([0x00AD, 0x200B, 0xFEFF])  # soft hyphen, zero-width space, BOM
_REPLACEMENTS = _FULL_WIDTH | _INVISIBLE
_REPLACED = re.compile(f"[{''.join(map(chr, _REPLACEMENTS))}]")
_APOSTROPHE = regex.compile(r"(?<=\p{L})’(?=[\p{Latin}\p{Cyrillic}])")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w+;)")
# Colour codes; control characters that are not spaces; and halves of characters, from JSON.
_NOT_TEXT = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff]")
_WIDTHS = ["?？", "!！", ",，", ".。", ";；", ":："]
_MARK_AFTER_HAN = regex.compile(rf"(?<=\p{{Han}})([{''.join(_WIDTHS)}])(?!\1)")  # but not "..."
# Taiwan writes 著 both for zhù, "to write" or "notable", and for what the mainland writes as 着.
# OpenCC's t2s converts neither, and its tw2s converts too many (原著, 土著).
_NOT_ZHU = regex.compile(
    r"""(?<! [显卓昭土名原巨专编译拙遗所] | 见微知
           | (?<![讨谈争议评辩])论 | (?<![配混结融符迎贴])合 )
        著 (?! 名(?![单字片牌]) | 作(?![业为]) | [称述者] | 书立 | (?<=[他她]著)有 )""",
    regex.VERBOSE,
)


def normalise(text: str) -> str:
    """One spelling for accents, apostrophes, spaces and full-width letters and digits."""
    if not text.isascii():
        text = text.translate(_REPLACEMENTS) if _REPLACED.search(text) else text
        text = unicodedata.normalize("NFC", text)
        text = _APOSTROPHE.sub("'", text) if "’" in text else text
    return " ".join(text.split())


def usual_marks(text: str) -> dict[str, str]:
    """Chinese is typed with both ? and ？. Map each mark of two widths to its commoner one."""
    counts = Counter(_MARK_AFTER_HAN.findall(text))
    ranked = (sorted(both, key=counts.__getitem__) for both in _WIDTHS)
    return {rare: usual for rare, usual in ranked if counts[usual]}


def with_marks(text: str, marks: dict[str, str]) -> str:
    return str(_MARK_AFTER_HAN.sub(lambda mark: marks.get(mark[0], mark[0]), text))


def unescape(text: str) -> str:
    """Turn &quot; and its kind into characters, and drop what is meant for a terminal."""

    def character(entity: re.Match[str]) -> str:
        known = entity[1][0] == "#" or entity[1] in html.entities.html5
        return html.unescape(f"&{entity[1]}") if known else entity[0]

    text = _ENTITY.sub(character, text) if "&" in text else text
    return text if text.isprintable() else _NOT_TEXT.sub("", text)


def convert_script(text: str, language: str, script: Script = "simplified") -> str:
    """Write Chinese in one script. Other languages, Japanese above all, are left alone."""
    if language != "zh" or script == "keep":
        return text
    simplified = convert(text, "t2s")
    if script == "simplified":
        return str(_NOT_ZHU.sub("着", simplified)) if "著" in simplified else simplified
    # Converting traditional text again would rewrite it (台 as 臺). Big5 is its character set.
    in_big5 = all(c.encode("cp950", "ignore") for c in text if "\u4e00" <= c <= "\u9fff")
    return text if in_big5 and simplified != text else convert(text, "s2tw")


def convert(text: str, tables: str) -> str:
    """One of OpenCC's conversions, by its name."""
    return str(_converter(tables).convert(text))


_converter = cache(opencc.OpenCC)
