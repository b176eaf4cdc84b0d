"""Cut a line into sentences. A model that has only met them singly garbles two together."""

import re

import sentencex

_INNER_END = re.compile(r"[.!?…。！？؟।][^\w]*\w")


def split_sentences(line: str, language: str) -> list[str]:
    """By sentencex, which knows each language's abbreviations: English ones, if it is unnamed."""
    if not _INNER_END.search(line):
        return [line]
    sentences: list[str] = []
    for piece in sentencex.segment(language, line):
        # In text that has capitals, a full stop before a small letter ended an abbreviation.
        abbreviated = sentences and sentences[-1].rstrip().endswith(".") and piece[:1].islower()
        if sentences and (not re.search(r"\w", piece) or abbreviated and line != line.lower()):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return [sentence.strip() for sentence in sentences]
